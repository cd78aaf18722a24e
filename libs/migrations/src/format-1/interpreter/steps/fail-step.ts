import { stateOf } from '../../lookup';
import { offerRecovery, offerToOperator } from '../decisions/offer-recovery';
import { isOutOfSteps, stepLimit } from '../limits';
import { CHILD_REJECTED, type Failure, type StepFailure } from '../outcome';
import type { Draft } from '../run';
import { stopAtLimit, stopRun } from '../stop';
import { extendTrail, goTo } from '../trail';

/** A failure in building the current step. Its message may quote any output that the step read. */
export const failureHere = ({ run }: Draft, failure: Failure): StepFailure => ({
  ...failure,
  step: run.step?.transition.step ?? run.stateName,
  private: run.private || run.step?.transition.private || run.privateOutputs.size > 0,
});

function markFailed(draft: Draft): void {
  const { run, workflow } = draft;
  const transition = run.step?.transition;
  // What was not counted on its way in is counted now, so that a loop of failures ends too.
  if (!transition || transition.silent) run.usage = { ...run.usage, steps: run.usage.steps + 1 };

  const last = run.trail.last();
  const isBranch = !transition && stateOf(workflow, run.state).switch !== undefined;
  if (isBranch && last?.ok && last.transition === run.stateName) {
    run.trail = run.trail.set(-1, { ...last, ok: false });
  } else {
    const actor = transition?.actor ?? 'deterministic';
    extendTrail(draft, { transition: transition?.step ?? run.stateName, actor, ok: false });
  }
}

export function failStep(draft: Draft, failure: StepFailure): void {
  const { run, workflow } = draft;
  const { onFailure } = stateOf(workflow, run.state);
  const stage = failure.step;
  markFailed(draft);
  run.grant = undefined;
  if (run.step) run.step = { ...run.step, phase: 'failed' };

  if (failure.code === CHILD_REJECTED && onFailure.kind !== 'goto') {
    const rejection = { stage, message: `the child run of ${stage} was rejected` };
    stopRun(draft, { status: 'rejected', rejection });
  } else if (onFailure.kind === 'fail') stopRun(draft, { status: 'failed', error: failure });
  else if (onFailure.kind === 'goto') {
    goTo(draft, onFailure.target, 'failure', stage);
    if (run.usage.steps > run.limits.maxSteps) stopAtLimit(draft, stepLimit(run));
  } else if (isOutOfSteps(run)) stopAtLimit(draft, stepLimit(run));
  else if (onFailure.kind === 'escalate') offerToOperator(draft, failure);
  else offerRecovery(draft, failure, onFailure.moves);
}

/** Reruns the failed step, or looks at its state again if it was a guard or a branch that failed. */
export function retryStep({ run }: Draft): void {
  if (run.step) run.step = { ...run.step, phase: 'new' };
}
