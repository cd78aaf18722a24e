import type { StatusObject } from '@grpc/grpc-js';
import { v1 } from '@interlock/proto';
import { type ServiceError, toStatus } from '@interlock/service';
import { attachmentsOf, retryAfterSeconds } from '../refusals';
import { describeMessage } from './descriptors';
import { toMessage } from './messages';

/**
 * A client whose limit on trailers is passed loses the whole status. The usual limit is 8 kB, and
 * this much in base64 leaves room for the message beside it.
 */
const PROBLEM_BYTES = 3500;
const MESSAGE_CHARACTERS = 250;

const PROBLEM = describeMessage('Problem');

/** Ever smaller forms of a problem. The legal moves, and the first faults, are the last to go. */
function* abridgements(whole: v1.Problem): Generator<v1.Problem> {
  yield whole;
  const problem = { ...whole, abridged: true, detail: whole.detail.slice(0, MESSAGE_CHARACTERS) };
  if (whole.run) {
    const { runId, routeId, routeVersion, status, state, decision } = whole.run;
    const { id, actor, reason, moves = [] } = decision ?? {};
    for (const kept of [moves, moves.map(({ move }) => ({ move })), []]) {
      const brief = decision && { id, actor, reason, moves: kept };
      const run = v1.Run.fromPartial({
        runId,
        routeId,
        routeVersion,
        status,
        state,
        decision: brief,
      });
      yield { ...problem, run };
    }
  }
  for (let count = Math.min(whole.problems.length, 64); count > 0; count >>= 1) {
    yield { ...problem, problems: whole.problems.slice(0, count) };
  }
  yield { ...problem, run: undefined, problems: [] };
}

function encodeToFit(whole: v1.Problem): Buffer {
  let bytes: Uint8Array = new Uint8Array();
  for (const problem of abridgements(whole)) {
    bytes = v1.Problem.encode(problem).finish();
    if (bytes.length <= PROBLEM_BYTES) break;
  }
  return Buffer.from(bytes);
}

/** A refusal as a gRPC status, with its `Problem` in the standard trailer for details. */
export function statusOf(error: ServiceError): StatusObject {
  const { code, details, metadata } = toStatus(error);
  const problem = v1.Problem.fromPartial({
    ...toMessage(PROBLEM, attachmentsOf(error)),
    code: error.code,
    detail: error.message,
    retryAfterSeconds: retryAfterSeconds(error),
  });
  const message = [...details].slice(0, MESSAGE_CHARACTERS).join('');
  const detail = {
    typeUrl: `type.googleapis.com/${PROBLEM.typeName}`,
    value: encodeToFit(problem),
  };
  const trailer = v1.StatusDetails.encode({ code, message, details: [detail] }).finish();
  metadata.set('grpc-status-details-bin', Buffer.from(trailer));
  return { code, details: message, metadata };
}
