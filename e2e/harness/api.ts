import { writeJson } from '@interlock/json';
import { until } from './until';

export interface ApiReply {
  status: number;
  headers: Headers;
  /** The body as it came. Assert on this where digits matter. */
  text: string;
  json: any;
}

export interface CallOptions {
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export function parseIfJson(text: string): any {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The HTTP API, as one caller. A refusal is a reply, not an error. */
export class Api {
  constructor(
    readonly url: string,
    readonly token: string | Promise<string> | undefined,
  ) {}

  /** The bare response, for streams. */
  async fetch(path: string, init: RequestInit & CallOptions = {}): Promise<Response> {
    const token = await this.token;
    const headers = { ...(token && { authorization: `Bearer ${token}` }), ...init.headers };
    return fetch(`${this.url}${path}`, { ...init, headers });
  }

  get(path: string, options?: CallOptions): Promise<ApiReply> {
    return this.#call(path, options);
  }

  /** Text and bytes are sent as they are. Anything else goes as JSON, and may hold `RawJson`. */
  post(path: string, body: unknown = {}, options?: CallOptions): Promise<ApiReply> {
    return this.#call(path, {
      ...options,
      method: 'POST',
      headers: { 'content-type': 'application/json', ...options?.headers },
      body:
        typeof body === 'string' || body instanceof Uint8Array
          ? (body as BodyInit)
          : writeJson(body),
    });
  }

  /** `extra` holds other fields of the body, and `wait` in seconds. */
  start(route: string, goal: unknown = {}, { wait, ...extra }: Record<string, unknown> = {}) {
    return this.post(`/v1/runs${waitQuery(wait)}`, { route_id: route, goal, ...extra });
  }

  /** Takes the run itself, or a reply that holds it. */
  move(from: any, move: string, { wait, ...extra }: Record<string, unknown> = {}) {
    const run = from.json ?? from;
    const body = { decision_id: run.decision?.id, move, ...extra };
    return this.post(`/v1/runs/${run.run_id}/moves${waitQuery(wait)}`, body);
  }

  /** Gives the run once `holds` does: by default, once it rests. */
  async waitFor(
    runId: string,
    holds = (run: any): unknown => run.status !== 'running',
  ): Promise<any> {
    let last: ApiReply | undefined;
    return until(
      async () => {
        last = await this.get(`/v1/runs/${runId}`);
        return last.status < 300 && holds(last.json) && last.json;
      },
      () => `${holds}. The last reply was ${last?.text}`,
    );
  }

  async #call(path: string, init?: RequestInit & CallOptions): Promise<ApiReply> {
    const response = await this.fetch(path, init);
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, json: parseIfJson(text) };
  }
}

const waitQuery = (wait: unknown) => (wait === undefined ? '' : `?wait=${wait}`);
