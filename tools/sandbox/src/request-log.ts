export interface ReceivedRequest {
  /** An HTTP method, or `GRPC`. */
  readonly method: string;
  readonly url: string;
  /** As it arrived. A gRPC message is given as JSON. */
  readonly body?: string;
  /** The idempotency key. */
  readonly key?: string;
}

const KEPT = 1_000;

/** The latest requests, oldest first, so that a test or a curious user can see what was sent. */
export class RequestLog {
  readonly requests: ReceivedRequest[] = [];

  add(request: ReceivedRequest): void {
    if (this.requests.push(request) > KEPT) this.requests.shift();
  }
}
