import { stateOf } from '@interlock/plan';
import { renewPollKey } from '../calls/keys';
import { record, updateStep } from '../changes/record';
import type { Draft } from '../draft';
import type { Failure } from '../events/outcome';
import { enterAgain, goTo } from '../trail';
import { isBranchAfterWait } from './after-write';

/** Reruns the failed step, or looks at its state again if it was a guard or a branch that failed. */
export function retryStep(draft: Draft): void {
  const { run, workflow } = draft;
  const state = stateOf(workflow, run.state);
  // The same data would fail the branch again, so the stage waits for new data.
  if (!run.step && isBranchAfterWait(workflow, state)) return enterAgain(draft, state.name);
  if (!run.step?.transition.pause) return updateStep(draft, { phase: 'new' });
  // Waiting again is no new step. Otherwise `max_steps` could compensate what is still pending.
  updateStep(draft, { phase: 'prepare', now: draft.at, retried: true });
  if (run.step.transition.pause.kind === 'poll') renewPollKey(draft);
}

export function skipStep(draft: Draft, { code }: Failure): void {
  const transition = draft.run.step?.transition;
  if (!transition) return;
  record(draft, 'warned', `an operator skipped ${transition.step}, which failed with ${code}`);
  goTo(draft, transition.target, transition, transition.step);
}
