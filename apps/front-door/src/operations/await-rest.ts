import { setTimeout as sleep } from 'node:timers/promises';
import type { internal } from '@interlock/proto';
import { ServiceError } from '@interlock/service';
import { SAFE } from './backends';
import type { Answer, Call } from './operation';

/** No call to the runtime waits longer, so a drain or a hang-up is noticed within this time. */
export const SLICE_MS = 10_000;
/** An answer that says `running` tells the caller more than a missed deadline does. */
const DEADLINE_MARGIN_MS = 250;
/** A draining runtime answers at once; this keeps us from spinning until another takes its place. */
const PAUSE_MS = 20;

/**
 * Makes the call that drives a run, then waits for the run to rest. Once that first call has been
 * answered the run exists, so an outage ends the wait with the last view instead of an error.
 */
export async function awaitRest(
  call: Call,
  waitSeconds: number,
  drive: (waitMs: number) => Promise<internal.RunReply>,
): Promise<Answer> {
  const { caller, backends, expiresAt, deadline } = call;
  const until = Math.min(Date.now() + waitSeconds * 1000, expiresAt, deadline - DEADLINE_MARGIN_MS);
  const slice = (): number => Math.max(0, Math.min(Math.ceil(until - Date.now()), SLICE_MS));

  let askedAt = Date.now();
  let reply = await drive(slice());
  // A parent is `waiting` while its child works, so then only the time taken shows that the slice
  // ran out first.
  const isRestless = (): boolean =>
    reply.status === 'running' || Date.now() - askedAt >= SLICE_MS - PAUSE_MS;

  let hungUp: AbortSignal | undefined;
  while (isRestless() && slice() > PAUSE_MS && !backends.stopping.aborted) {
    if ((hungUp ??= call.hungUp()).aborted) break;
    await sleep(PAUSE_MS);
    try {
      askedAt = Date.now();
      reply = await backends.runtime.getRun({ caller, runId: reply.runId, waitMs: slice() }, SAFE);
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      break;
    }
  }
  return { json: reply.json, running: reply.status === 'running' };
}
