import { status, type StatusObject } from '@grpc/grpc-js';
import { writeJson } from '@interlock/json';
import type { Effect } from '@interlock/plan';
import { type Failed, failed, withoutRetry } from '../attempt';
import { LONGEST_WAIT_MS } from '../http/retry-after';

/** The statuses whose HTTP equivalent is a 4xx. The server has said that the call did not apply. */
const REFUSALS = new Set([
  status.INVALID_ARGUMENT,
  status.NOT_FOUND,
  status.ALREADY_EXISTS,
  status.PERMISSION_DENIED,
  status.FAILED_PRECONDITION,
  status.ABORTED,
  status.OUT_OF_RANGE,
  status.UNAUTHENTICATED,
]);

/** How gRPC's own libraries word a RESOURCE_EXHAUSTED that can come after the handler has run. */
const FROM_THE_LIBRARY = /larger than|too large|maximum size|compress|bandwidth|enhance.your.calm/i;

interface Circumstances {
  readonly effect: Effect;
  /** The server had begun its reply, so a handler has run. */
  readonly answered: boolean;
}

export function readStatus(subject: string, ended: StatusObject, call: Circumstances): Failed {
  const name = status[ended.code in status ? ended.code : status.UNKNOWN];
  const failure = failed(howOf(ended, call), `GRPC_${name}`, `${subject} answered ${name}`);
  failure.status = ended.code;
  // For this status the text is the library's, with the address that it tried.
  if (ended.code !== status.UNAVAILABLE && ended.details) {
    failure.detail = writeJson({ text: ended.details });
  }
  if (ended.code === status.RESOURCE_EXHAUSTED && failure.how !== 'unusable') {
    failure.throttled = true;
  }
  return withPushback(failure, ended);
}

/** In gRPC's retry design (A6), a negative or unreadable pushback asks for no retry at all. */
export function withPushback(failure: Failed, { metadata }: StatusObject): Failed {
  const pushback = metadata.get('grpc-retry-pushback-ms')[0]?.toString();
  if (pushback === undefined) return failure;
  if (!/^\d+$/.test(pushback)) return withoutRetry(failure);
  return { ...failure, retryAfterMs: Math.min(Number(pushback), LONGEST_WAIT_MS) };
}

function howOf({ code, details }: StatusObject, call: Circumstances): Failed['how'] {
  // ABORTED asks for the whole read, change and write to be done again. A read is all of that itself.
  if (code === status.ABORTED && call.effect === 'read') return 'interrupted';
  if (REFUSALS.has(code)) return 'refused';
  if (code === status.UNIMPLEMENTED) return 'unusable';
  if (code !== status.RESOURCE_EXHAUSTED) return 'interrupted';
  if (FROM_THE_LIBRARY.test(details)) return 'unusable';
  return call.answered ? 'interrupted' : 'not_sent';
}
