// The one loop that decides what a run does next. Event handlers and steps only report what happened.
import { record, updateRun } from './changes/record';
import { carryOut } from './decisions/carry-out';
import { giveUpDeciding } from './decisions/escalate';
import { offerUnknownOutcome } from './decisions/offer-recovery';
import type { Draft } from './draft';
import { timeLimit } from './limits';
import type { Report } from './report';
import { hasEnded } from './run';
import { enterState } from './steps/enter-state';
import { failStep } from './steps/fail-step';
import { rebuild } from './steps/rebuild';
import { runStep, standingHalts } from './steps/run-step';
import { stopAtLimit } from './stop';
import { awaitsChild, updateChildWait } from './waits/child-wait';
import { rulesOf } from './waits/wait';
import { windDown } from './wind-down';

function react(draft: Draft, reported: Report): void {
  switch (reported.kind) {
    case 'step_failed':
      return failStep(draft, reported.failure, reported.others);
    case 'move_made':
      return carryOut(draft, reported.decision, reported.offer, reported.made);
    case 'model_gave_up':
      return giveUpDeciding(draft, reported.failure);
    case 'run_crashed':
      return record(draft, 'parked', reported.failure);
  }
}

/** Does the one thing that comes next. Returns false when only an event can move the run. */
function proceed(draft: Draft): boolean {
  const { run } = draft;
  const reported = draft.reports.shift();
  if (reported) {
    react(draft, reported);
    return true;
  }
  if (run.memoriesDue > 0 || run.parked) return false;
  if (run.stale) {
    rebuild(draft);
    return true;
  }
  if (!run.stop && draft.at >= (run.deadline ?? Infinity)) stopAtLimit(draft, timeLimit(run));
  if (run.deliberation || (run.wait && rulesOf(run.wait).blocksRun)) return false;

  // Nothing goes on past an unknown outcome: no next step, no failure route and no compensation.
  const unknown = standingHalts(run).find((halt) => halt.unknown);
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
  updateChildWait(draft);
  if (!hasEnded(run)) updateRun(draft, { status: run.wait ? 'waiting' : 'running' });
}
