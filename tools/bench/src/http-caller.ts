import { randomUUID } from 'node:crypto';
import type { RunView } from '@interlock/api';
import { type Dispatcher, Pool } from 'undici';
import { GOAL } from './routes';

/** A pooled HTTP client with one bearer token. Every contestant is called through one. */
export class HttpCaller {
  private readonly pool: Pool;
  private readonly headers: Record<string, string>;

  constructor(url: string, token: string) {
    this.pool = new Pool(url);
    this.headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  }

  send(path: string, body?: Dispatcher.RequestOptions['body']): Promise<Dispatcher.ResponseData> {
    return this.pool.request({ path, method: body ? 'POST' : 'GET', headers: this.headers, body });
  }

  async json<T>(path: string, body?: object): Promise<T> {
    const response = await this.send(path, body && JSON.stringify(body));
    const text = await response.body.text();
    if (response.statusCode >= 300) throw new Error(`${path} gave ${response.statusCode}: ${text}`);
    return JSON.parse(text) as T;
  }

  /** Starts a run, with a key as a careful caller would, and fails unless it rests as expected. */
  async start(route: string, goal: object = GOAL, expected = 'completed'): Promise<RunView> {
    const body = { route_id: route, goal, idempotency_key: randomUUID() };
    const run = await this.json<RunView>('/v1/runs', body);
    if (run.status !== expected) throw new Error(`not ${expected}: ${JSON.stringify(run)}`);
    return run;
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }
}
