import { type ServiceError, status } from '@grpc/grpc-js';
import { v1 } from '@interlock/proto';

/** What grpc-js reports when a connection is refused, or breaks in the middle of a call. */
const BROKEN_CONNECTION = [status.UNAVAILABLE, status.INTERNAL, status.CANCELLED];

/** A call that Interlock refused, or that got no answer. */
export class InterlockError extends Error {
  override readonly name = 'InterlockError';
  /** One of the API's error codes, or DEADLINE_EXCEEDED. */
  readonly code: string;
  readonly status: status;
  /** After a refused move: the run, with the legal moves. */
  readonly run: v1.Run | undefined;
  /** With INVALID_DEFINITION. */
  readonly problems: v1.DefinitionProblem[];
  readonly retryAfterSeconds: number | undefined;
  /** After a failed start, signal or trigger: repeat the call with this key, and it counts once. */
  idempotencyKey: string | undefined;

  constructor(cause: ServiceError) {
    const problem = problemIn(cause);
    super(problem?.detail ?? cause.details, { cause });
    this.code = problem?.code ?? codeOfTransportFailure(cause.code);
    this.status = cause.code;
    this.run = problem?.run;
    this.problems = problem?.problems ?? [];
    this.retryAfterSeconds = problem?.retryAfterSeconds;
  }
}

function problemIn({ metadata }: ServiceError): v1.Problem | undefined {
  const [trailer] = metadata.get('grpc-status-details-bin');
  if (!Buffer.isBuffer(trailer)) return undefined;
  const detail = v1.StatusDetails.decode(trailer).details.find(({ typeUrl }) =>
    typeUrl.endsWith('/interlock.v1.Problem'),
  );
  return detail && v1.Problem.decode(detail.value);
}

function codeOfTransportFailure(code: status): string {
  if (BROKEN_CONNECTION.includes(code)) return 'UNAVAILABLE';
  return code === status.RESOURCE_EXHAUSTED ? 'TOO_LARGE' : status[code];
}
