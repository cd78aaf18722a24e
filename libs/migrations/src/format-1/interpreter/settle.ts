import { offerUnknownOutcome } from './decisions/offer-recovery';
import { closeDecision, openDecision } from './decisions/open-decision';
import { timeLimit } from './limits';
import type { Call } from './request';
import { type Draft, hasEnded } from './run';
import { enterState } from './steps/enter-state';
import { runStep } from './steps/run-step';
import { stopAtLimit } from './stop';
import { windDown } from './wind-down';

const awaitsChild = ({ request, status }: Call): boolean =>
  request.kind === 'child' && status === 'sent';

/** Does the one thing that comes next. Returns false when only an event can move the run. */
function proceed(draft: Draft): boolean {
  const { run } = draft;
  if (run.memoriesDue > 0 || run.parked) return false;
  if (!run.stop && draft.at >= (run.deadline ?? Infinity)) stopAtLimit(draft, timeLimit(run));
  if (run.deliberation || (run.decision && run.decision.reason !== 'child')) return false;

  // Nothing goes on past an unknown outcome: no next step, no failure route and no compensation.
  const unknown = run.halts.find((halt) => halt.unknown);
  if (unknown) {
    if (run.calls.every(awaitsChild)) offerUnknownOutcome(draft, unknown);
    return false;
  }
  if (run.stop) {
    if (run.calls.length > 0) return false;
    windDown(draft, run.stop);
    return true;
  }
  if (run.step) return runStep(draft, run.step);
  enterState(draft);
  return true;
}

/** Chains every step that needs nothing from outside, then says whether the run rests. */
export function settle(draft: Draft): void {
  const { run } = draft;
  while (!hasEnded(run) && proceed(draft));

  const onlyChildren = run.calls.length > 0 && run.calls.every(awaitsChild);
  if (run.decision?.reason === 'child' && !onlyChildren) closeDecision(draft);
  if (onlyChildren && !run.decision) openDecision(draft, { reason: 'child', offers: [] });
  if (!hasEnded(run)) run.status = run.decision ? 'waiting' : 'running';
}
