import { applyWorkerLost } from './calls/end-call';
import { unpark } from './decisions/carry-out';
import { offerUnpark } from './decisions/offer-recovery';
import { closeDecision } from './decisions/open-decision';
import type { EventOf } from './event';
import { type Draft, hasEnded, type Run } from './run';
import { retryStep } from './steps/fail-step';
import { stopRun } from './stop';
import { extendTrail, goTo, startChain } from './trail';

/** The run's own deadline needs nothing here: `settle` checks it after every event. */
export function applyTimer(draft: Draft): void {
  const { run, at } = draft;
  const { deadline = Infinity, onTimeout, subject, step = '' } = run.decision ?? {};
  if (at < deadline || onTimeout === undefined) return;
  if (!run.stop && deadline > (run.deadline ?? Infinity)) return;
  closeDecision(draft);
  // An unanswered request to resend leaves the outcome unknown, so it returns to the operators.
  if (subject) return;
  extendTrail(draft, { transition: step, actor: 'human', ok: false, move: 'timeout' });
  goTo(draft, onTimeout, 'timeout', step);
}

export function applyCancel(draft: Draft): void {
  unpark(draft);
  stopRun(draft, { status: 'cancelled' });
}

export function applyResume(draft: Draft, { by }: EventOf<'resumed'>): void {
  const { run } = draft;
  Object.assign(run, {
    status: 'running',
    stop: undefined,
    error: undefined,
  } satisfies Partial<Run>);
  startChain(draft);
  extendTrail(draft, { transition: 'resume', actor: by ? 'human' : 'deterministic', ok: true });
  retryStep(draft);
}

export function applyParked(draft: Draft, { failure }: EventOf<'parked'>): void {
  const { run } = draft;
  // A run could be parked without being read, so this event may have changed nothing.
  if (hasEnded(run) || run.parked) return;
  applyWorkerLost(draft);
  run.parked = { decision: run.decision };
  offerUnpark(draft, { ...failure, step: run.stateName });
}
