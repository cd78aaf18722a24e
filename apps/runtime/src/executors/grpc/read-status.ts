import { status, type StatusObject } from '@grpc/grpc-js';
import { writeJson } from '@interlock/json';
import { type Failed, failed } from '../attempt';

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

/** `answered`: the server had begun its reply, so a handler has run. */
export function readStatus(subject: string, ended: StatusObject, answered: boolean): Failed {
  const name = status[ended.code];
  const failure = failed(howOf(ended, answered), `GRPC_${name}`, `${subject} answered ${name}`);
  // For this status the text is the library's, with the address that it tried.
  if (ended.code !== status.UNAVAILABLE && ended.details) {
    failure.detail = writeJson({ text: ended.details });
  }
  const retryAfterMs = Number(ended.metadata.get('grpc-retry-pushback-ms')[0]);
  return Number.isFinite(retryAfterMs) && retryAfterMs >= 0
    ? { ...failure, retryAfterMs }
    : failure;
}

function howOf({ code, details }: StatusObject, answered: boolean): Failed['how'] {
  if (REFUSALS.has(code)) return 'refused';
  if (code === status.UNIMPLEMENTED) return 'unusable';
  if (code !== status.RESOURCE_EXHAUSTED) return 'interrupted';
  if (FROM_THE_LIBRARY.test(details)) return 'unusable';
  return answered ? 'interrupted' : 'not_sent';
}
