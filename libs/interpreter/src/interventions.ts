import { applyWorkerLost } from './calls/end-call';
import { record, updateRun } from './changes/record';
import { canSee, mayCancel, mayResume } from './decisions/access';
import { setDecided, unpark } from './decisions/carry-out';
import { closeDecision } from './decisions/open-decision';
import type { Draft } from './draft';
import { wakeAt } from './effects';
import type { EventOf } from './event';
import { hasEnded, type Run } from './run';
import { retryStep } from './steps/fail-step';
import { stopRun } from './stop';
import { extendTrail, goTo, startChain } from './trail';
import { type Objection, refuse, UNCHANGED } from './verdict';

/** The run's own deadline needs nothing here: `settle` checks it after every event. */
export function applyTimer(draft: Draft): Objection {
  const { run, at } = draft;
  if (at < (wakeAt(run) ?? Infinity)) return UNCHANGED;
  const { decision } = run;
  if (!decision) return undefined;
  const { deadline = Infinity, onTimeout, subject, step } = decision;
  if (at < deadline || onTimeout === undefined) return undefined;
  if (!run.stop && deadline > (run.deadline ?? Infinity)) return undefined;
  closeDecision(draft);
  // An unanswered request to resend leaves the outcome unknown, so it returns to the operators.
  if (subject) return undefined;
  extendTrail(draft, { transition: step, actor: 'human', ok: false, move: 'timeout' });
  setDecided(draft, decision, step, 'timeout', []);
  goTo(draft, onTimeout, 'timeout', step);
  return undefined;
}

export function applyCancel(draft: Draft, { by }: EventOf<'cancel_requested'>): Objection {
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
  stopRun(draft, { status: 'cancelled' });
  return undefined;
}

/** Why the run cannot be resumed, whoever asks. */
export const resumeProblem = ({ status, stop }: Run): string | undefined =>
  status === 'failed' ? stop?.final : `it is ${status}, not failed`;

export function applyResume(draft: Draft, { by }: EventOf<'resumed'>): Objection {
  const { run } = draft;
  if (by && !canSee(run, by)) return refuse('NOT_FOUND', `there is no run ${run.id}`);
  if (by && !mayResume(by)) {
    const code = by.roles.includes('operator') ? 'ACTOR_MISMATCH' : 'FORBIDDEN';
    return refuse(code, 'only a person with the role operator may resume a run');
  }
  const problem = resumeProblem(run);
  if (problem) return refuse('INVALID_MOVE', `the run cannot be resumed: ${problem}`);
  updateRun(draft, { status: 'running', stop: undefined, error: undefined });
  startChain(draft);
  extendTrail(draft, { transition: 'resume', actor: by ? 'human' : 'deterministic', ok: true });
  retryStep(draft);
  return undefined;
}

export function applyParked(draft: Draft, { failure }: EventOf<'parked'>): Objection {
  const { run } = draft;
  if (hasEnded(run) || run.parked) return UNCHANGED;
  applyWorkerLost(draft);
  record(draft, 'parked', failure);
  return undefined;
}
