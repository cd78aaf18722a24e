import type { StatusObject } from '@grpc/grpc-js';
import { convert } from '@interlock/messages';
import { v1 } from '@interlock/proto';
import { DETAILS_TRAILER, type ServiceError, toStatus } from '@interlock/service';
import { retryAfterSeconds } from '../retry-after';

/**
 * A client loses the whole status if the trailers exceed its limit. The usual limit is 8 kB, and
 * this much in base64 leaves room for the message beside it.
 */
const PROBLEM_BYTES = 3500;
const MESSAGE_CHARACTERS = 250;

/** Forms of a problem, from the whole to the smallest. The legal moves and the first problems are dropped last. */
function* shorterForms(whole: v1.Problem): Generator<v1.Problem> {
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
  for (const problem of shorterForms(whole)) {
    bytes = v1.Problem.encode(problem).finish();
    if (bytes.length <= PROBLEM_BYTES) break;
  }
  return Buffer.from(bytes);
}

/** A refusal as a gRPC status, with its `Problem` in the standard trailer for details. */
export function statusOf(error: ServiceError): StatusObject {
  const { code, details, metadata } = toStatus(error);
  const { view: problem } = convert.problem.toReply({
    code: error.code,
    detail: error.message,
    run: error.run,
    problems: error.problems,
  });
  problem.retryAfterSeconds = retryAfterSeconds(error);
  const message = [...details].slice(0, MESSAGE_CHARACTERS).join('');
  const detail = {
    typeUrl: `type.googleapis.com/${convert.problem.typeName}`,
    value: encodeToFit(problem),
  };
  const trailer = v1.StatusDetails.encode({ code, message, details: [detail] }).finish();
  metadata.set(DETAILS_TRAILER, Buffer.from(trailer));
  return { code, details: message, metadata };
}
