import { once } from 'node:events';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { writeJson } from '@interlock/json';
import { parseIfJson } from './api';
import { until } from './until';

export interface Received {
  method: string;
  /** The path and query, exactly as they were sent. */
  url: string;
  path: string;
  query: Record<string, string>;
  params: Record<string, string>;
  headers: IncomingHttpHeaders;
  text: string;
  json: any;
  /** Resolves when the exchange is over: answered, or given up by either side. */
  closed: Promise<unknown>;
}

/** `hang` never answers, and `drop` cuts the connection after reading the request. */
export type Reply =
  | {
      status?: number;
      headers?: Record<string, string>;
      json?: unknown;
      text?: string | Uint8Array;
    }
  | 'hang'
  | 'drop';

export type Answer =
  Reply | ((request: Received, response: ServerResponse) => Reply | Promise<Reply>);

/** A pattern is a method and a path, such as `POST /cards/:id/freeze`. `*` matches all. */
function match(pattern: string, { method, path }: Received): Record<string, string> | undefined {
  if (pattern === '*') return {};
  const wanted = pattern.split('/');
  const given = `${method} ${path}`.split('/');
  const fits = (part: string, index: number) => part.startsWith(':') || part === given[index];
  if (wanted.length !== given.length || !wanted.every(fits)) return undefined;
  return Object.fromEntries(
    wanted.flatMap((part, index) =>
      part.startsWith(':') ? [[part.slice(1), decodeURIComponent(given[index] ?? '')]] : [],
    ),
  );
}

/** A domain service or a model endpoint that answers as scripted and records what it gets. */
export class StandIn {
  url = '';
  readonly requests: Received[] = [];
  #scripts: { pattern: string; answers: Answer[] }[] = [];
  readonly #server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    this.#handle(request, response).catch((error) => response.destroy(error));
  });

  async listen(port: number): Promise<this> {
    await once(this.#server.listen(port, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  /** Answers in order, repeating the last. A later script for the same request wins. */
  on(pattern: string, ...answers: Answer[]): this {
    this.#scripts.unshift({ pattern, answers });
    return this;
  }

  received(pattern = '*'): Received[] {
    return this.requests.filter((request) => match(pattern, request));
  }

  /** Gives the `count`th matching request, once it has come. */
  waitFor(pattern: string, count = 1): Promise<Received> {
    return until(() => this.received(pattern)[count - 1], `request ${count} of ${pattern}`);
  }

  /** Forgets the requests and the scripts. */
  reset(): void {
    this.requests.length = 0;
    this.#scripts = [];
  }

  async close(): Promise<void> {
    const closed = once(this.#server, 'close');
    this.#server.close().closeAllConnections();
    await closed;
  }

  async #handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const closed = new Promise((resolve) => response.once('close', resolve));
    const { method = '', url = '', headers } = incoming;
    const [path = '', search] = url.split(/\?(.*)/);
    const query = Object.fromEntries(new URLSearchParams(search));
    const text = await readText(incoming);
    const request = {
      method,
      url,
      path,
      query,
      params: {},
      headers,
      text,
      json: parseIfJson(text),
      closed,
    };
    this.requests.push(request);

    const answer = this.#nextAnswer(request);
    const reply = typeof answer === 'function' ? await answer(request, response) : answer;
    if (reply === 'hang') return;
    if (reply === 'drop') return void response.destroy();
    const isJson = reply.text === undefined || parseIfJson(String(reply.text)) !== undefined;
    const type = isJson ? 'application/json' : 'text/plain';
    response.writeHead(reply.status ?? 200, { 'content-type': type, ...reply.headers });
    response.end(reply.text ?? writeJson('json' in reply ? reply.json : {}));
  }

  #nextAnswer(request: Received): Answer {
    for (const { pattern, answers } of this.#scripts) {
      const params = match(pattern, request);
      if (!params) continue;
      request.params = params;
      return (answers.length > 1 ? answers.shift() : answers[0]) ?? {};
    }
    return {
      status: 404,
      json: { message: `Nothing is scripted for ${request.method} ${request.path}` },
    };
  }
}

export const startStandIn = (port = 0): Promise<StandIn> => new StandIn().listen(port);
