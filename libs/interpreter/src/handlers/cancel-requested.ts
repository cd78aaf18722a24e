import { canSee, mayCancel } from '../decisions/access';
import type { Draft } from '../draft';
import type { EventOf } from '../events/event';
import { type NotApplied, refuse, UNCHANGED } from '../refusal';
import { hasEnded } from '../run';
import { stopRun, unpark } from '../stop';
import { hasPendingWork, holdCancel, isCancelHeld } from '../waits/pending-work';

export function applyCancel(draft: Draft, { by }: EventOf<'cancel_requested'>): NotApplied {
  const { run } = draft;
  if (by && !canSee(run, by)) return refuse('NOT_FOUND', `there is no run ${run.id}`);
  if (by && !mayCancel(run, by)) {
    const who = run.approvedWrite ? 'after an approved write, only' : 'only its initiator or';
    return refuse('FORBIDDEN', `${who} an operator may cancel this run`);
  }
  if (run.status === 'cancelled' || (!hasEnded(run) && run.stop)) return UNCHANGED;
  if (hasEnded(run)) {
    return by ? refuse('INVALID_MOVE', `the run has already ended as ${run.status}`) : UNCHANGED;
  }
  unpark(draft);
  if (!hasPendingWork(draft) && !isCancelHeld(run)) stopRun(draft, { status: 'cancelled' });
  else if (!holdCancel(draft, !by)) return UNCHANGED;
  return undefined;
}
