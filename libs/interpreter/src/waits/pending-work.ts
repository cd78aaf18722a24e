// A signal or a poll after a write usually waits to learn how that write ended. Compensating while it is
// still pending would be wrong, so whatever would stop the run there goes to an operator instead.
import { closeCalls } from '../calls/open-call';
import { updateRun, updateStep } from '../changes/record';
import type { Decision } from '../decisions/decision';
import { about } from '../decisions/offer-recovery';
import { openDecision } from '../decisions/open-decision';
import { ABANDON, operatorMove } from '../decisions/recovery-moves';
import type { Draft } from '../draft';
import type { Failure } from '../events/outcome';
import { timeLimit } from '../limits';
import { awaitsPendingWrite, type Run } from '../run';
import { stopAtLimit } from '../stop';
import { closeWait, resumeWait } from './close-wait';
import { decisionOf } from './wait';

const WAIT_AGAIN = operatorMove('retry', 'retry_step', 'Wait again');
const CANCEL = operatorMove('abandon', 'cancel_run', 'Cancel the run, and compensate');
const CANCEL_REQUESTED = 'CANCEL_REQUESTED';

/** Closes the step's wait, with the read that a poll may have open. */
export function leaveWait(draft: Draft): void {
  const { calls, step } = draft.run;
  closeWait(draft);
  const tasks = calls.filter(({ purpose }) => purpose === 'task');
  closeCalls(
    draft,
    step?.transition.pause ? tasks : tasks.filter(({ status }) => status === 'ready'),
  );
}

export function askOperatorAboutWait(draft: Draft, failure: Failure, giveUp = ABANDON): void {
  resumeWait(draft);
  leaveWait(draft);
  updateStep(draft, { phase: 'failed' });
  const step = draft.run.step?.transition.step ?? draft.run.stateName;
  const offers = [WAIT_AGAIN, giveUp];
  openDecision(draft, { reason: 'escalated', ...about({ ...failure, step }), offers });
}

const ownDecision = (run: Run): Decision | undefined =>
  decisionOf({ wait: run.suspendedWait ?? run.wait });

/** Returns false if an operator has already been asked. */
export function holdCancel(draft: Draft): boolean {
  if (ownDecision(draft.run)?.failure?.code === CANCEL_REQUESTED) return false;
  const message = 'the run was asked to cancel while it waited to learn how a write ended';
  askOperatorAboutWait(draft, { code: CANCEL_REQUESTED, message }, CANCEL);
  return true;
}

/** A run that an operator lets wait again has no time limit from then on. */
export function reachTimeLimit(draft: Draft): void {
  const { run } = draft;
  if (!awaitsPendingWrite(run)) return stopAtLimit(draft, timeLimit(run));
  updateRun(draft, { deadline: undefined });
  if (ownDecision(run)?.reason !== 'escalated') askOperatorAboutWait(draft, timeLimit(run));
}
