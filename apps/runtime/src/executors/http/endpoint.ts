import type { IncomingHttpHeaders } from 'node:http';
import type { Attributes } from '@opentelemetry/api';
import { type Dispatcher, Pool } from 'undici';
import {
  aborted,
  type Attempt,
  codeOf,
  type Failed,
  failed,
  timedOut,
  tooLarge,
  unreachable,
  watchAttempt,
  withheld,
} from '../attempt';

export interface Outgoing {
  readonly method: string;
  /** Goes after the endpoint's own path, byte for byte: nothing resolves `..` in it. */
  readonly path: string;
  readonly headers: Record<string, string>;
  readonly body: string | undefined;
  readonly timeoutMs: number;
}

export interface HttpReply {
  readonly kind: 'reply';
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Whole for a 2xx. For any other status, as much of its start as arrived. */
  readonly body: Buffer;
}

const ERROR_BODY_BYTES = 64 * 1024;

/**
 * A write on a socket that the server is just closing cannot be told from one that the server read,
 * so we close first: sooner than common servers do, unless one names its own time in `Keep-Alive`.
 */
const IDLE_SOCKET_MS = 1000;

export const succeeded = (status: number): boolean => status >= 200 && status < 300;

/** Pooled connections to one base URL. It follows no redirect and never sends a request twice. */
export class HttpEndpoint {
  readonly attributes: Attributes;
  private readonly pool: Pool;
  private readonly basePath: string;

  constructor(
    private readonly subject: string,
    url: string,
    private readonly replyLimit: number,
  ) {
    const { origin, hostname, pathname } = new URL(url);
    this.attributes = { 'server.address': hostname };
    this.basePath = pathname.replace(/\/$/, '');
    this.pool = new Pool(origin, {
      keepAliveTimeout: IDLE_SOCKET_MS,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  exchange(outgoing: Outgoing, attempt: Attempt): Promise<HttpReply | Failed> {
    if (attempt.signal.aborted) return Promise.resolve(withheld(this.subject));
    const { method, headers, body, timeoutMs } = outgoing;
    return new Promise((resolve) => {
      this.pool.dispatch(
        { method, path: this.basePath + outgoing.path, headers, body },
        new Exchange(this.subject, this.replyLimit, timeoutMs, attempt, resolve),
      );
    });
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }
}

class Exchange implements Dispatcher.DispatchHandler {
  /** Set once the request is on its way. Until then, no byte of it has been written. */
  private controller?: Dispatcher.DispatchController;
  private head?: Pick<HttpReply, 'status' | 'headers'>;
  private chunks: Buffer[] = [];
  private size = 0;
  private settled = false;
  private readonly endWatch: () => void;

  constructor(
    private readonly subject: string,
    private readonly replyLimit: number,
    timeoutMs: number,
    private readonly attempt: Attempt,
    private readonly resolve: (result: HttpReply | Failed) => void,
  ) {
    this.endWatch = watchAttempt(attempt.signal, timeoutMs, (why) => {
      if (why === 'abort') this.stop(this.controller ? aborted(subject) : withheld(subject));
      else if (this.controller) this.stop(timedOut(subject, timeoutMs));
      else this.stop(unreachable(subject, `no connection within ${timeoutMs} ms`));
    });
  }

  /**
   * undici calls this with a connected socket, just before it writes, and writes nothing if we abort.
   * A kept-alive socket that it finds closed is replaced before this point.
   */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    if (this.controller) this.stop(this.broken('closed'));
    else if (this.attempt.hasLease?.() === false) this.stop(withheld(this.subject));
    if (this.settled) controller.abort(new Error('withheld'));
    else this.controller = controller;
  }

  onResponseStart(_: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.head = { status, headers };
    if (succeeded(status) && Number(headers['content-length']) > this.replyLimit) {
      this.stop(tooLarge(this.subject, this.replyLimit));
    }
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    const limit = this.head && succeeded(this.head.status) ? this.replyLimit : ERROR_BODY_BYTES;
    if (this.size > limit) this.stop(tooLarge(this.subject, limit));
  }

  onResponseEnd(): void {
    this.settle(this.reply() ?? this.broken('no reply'));
  }

  onResponseError(_: unknown, error: Error): void {
    const cause = codeOf(error);
    this.stop(this.controller ? this.broken(cause) : unreachable(this.subject, cause));
  }

  private broken(cause: string): Failed {
    const message = `the connection to ${this.subject} broke after the call had left (${cause})`;
    return failed('interrupted', 'CONNECTION_BROKEN', message);
  }

  private reply(): HttpReply | undefined {
    return this.head && { kind: 'reply', ...this.head, body: Buffer.concat(this.chunks) };
  }

  /**
   * Once an error status has arrived, that is the result, even if its body does not arrive whole.
   */
  private stop(failure: Failed): void {
    if (this.settled) return;
    const refusal = this.head && !succeeded(this.head.status) ? this.reply() : undefined;
    this.settle(refusal ?? { ...failure, ...(this.head && { status: this.head.status }) });
    this.controller?.abort(new Error(failure.code));
  }

  private settle(result: HttpReply | Failed): void {
    this.settled = true;
    this.chunks = [];
    this.endWatch();
    this.resolve(result);
  }
}
