import { openCall } from '../calls/open-call';
import { offerApproval } from '../decisions/offer-approval';
import { childBudget, isOutOfSteps, limitBefore, stepLimit } from '../limits';
import { CHILD_REJECTED } from '../outcome';
import { prepareUnits } from '../requests/prepare-units';
import { requestDigest } from '../requests/request-digest';
import type { Draft, Step } from '../run';
import { tryTo } from '../step-error';
import { stopAtLimit } from '../stop';
import { failStep, failureHere } from './fail-step';
import { finishStep } from './finish-step';

/** Counts the step, builds its requests, and waits for their approval if they need one. */
function openStep(draft: Draft, step: Step): void {
  const { run } = draft;
  const { silent, work, approval } = step.transition;
  const { grant } = run;
  run.grant = undefined;
  if ((work || !silent) && isOutOfSteps(run)) return stopAtLimit(draft, stepLimit(run));
  if (!silent) run.usage = { ...run.usage, steps: run.usage.steps + 1 };

  const { failure } = tryTo(() => {
    const units =
      step.units ?? (work ? prepareUnits(draft, step.transition.step, work, step.args) : []);
    const results = step.results.setSize(units.length);
    const unsent = units.filter((_, index) => !results.get(index));
    const mustAsk =
      approval && (!work || unsent.length > 0) && (!grant || grant !== requestDigest(unsent));
    const approved =
      step.approved || Boolean(approval ?? grant) || step.transition.actor === 'human';
    run.step = {
      ...step,
      units,
      results,
      approved,
      next: 0,
      phase: mustAsk ? 'approval' : 'running',
    };
    if (mustAsk) offerApproval(draft, run.step, approval, unsent);
  });
  if (failure) failStep(draft, failureHere(draft, failure));
}

function launch(draft: Draft, step: Step): void {
  const { run } = draft;
  const { units = [], transition } = step;
  const width = transition.work?.kind === 'for_each' ? transition.work.concurrency : units.length;
  let { next } = step;
  for (let unit = units[next]; unit && run.calls.length < width; unit = units[(next += 1)]) {
    if (step.results.get(next)) continue;
    const { name, request, task } = unit;
    const limit = limitBefore(run, request);
    if (limit) {
      // Calls still open may hand back what was held for them.
      if (run.calls.length === 0) stopAtLimit(draft, limit);
      break;
    }
    const waiting = units.length - next;
    const joined = Math.min(waiting, width - run.calls.length);
    openCall(draft, {
      step: name,
      purpose: 'task',
      index: next,
      key: `${run.id}:${step.visit}:${next}`,
      request,
      private: run.private || (task?.private ?? transition.private ?? false),
      ...(request.kind === 'child' && {
        child: step.children.get(next)?.run,
        budget: childBudget(draft, request, request.join ? joined : waiting + 1),
      }),
    });
  }
  run.step = { ...step, next };
}

/** Does what the current step can do now. Returns false when it must wait for an event. */
export function runStep(draft: Draft, step: Step): boolean {
  const { run } = draft;
  if (step.phase === 'new') {
    openStep(draft, step);
    return true;
  }
  if (run.halts.length === 0) launch(draft, step);
  if (run.stop) return true;
  if (run.calls.length > 0) return false;

  // A rejection outweighs a failure beside it: no retry could make the step succeed.
  const halted = run.halts.find(({ failure }) => failure.code === CHILD_REJECTED) ?? run.halts[0];
  run.halts = [];
  if (halted) failStep(draft, halted.failure);
  else finishStep(draft, step);
  return true;
}
