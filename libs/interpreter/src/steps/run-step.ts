import { giveUp } from '../calls/fail-call';
import { closeCalls, openCall, settleHalts } from '../calls/open-call';
import { record, updateStep } from '../changes/record';
import { violationOf } from '../controls/preconditions';
import { type Draft, report } from '../draft';
import type { Failure } from '../events/outcome';
import { CHILD_REJECTED, type Halt, isNotConfigured } from '../failure';
import { childBudget } from '../limits/child-budgets';
import { isOutOfSteps, limitFailure, measureOf, stepLimit } from '../limits/failures';
import { limitBefore } from '../limits/limit-before';
import { reachLimit } from '../limits/reach-limit';
import { effectOf } from '../request-kinds';
import { awaitsPendingWrite, type Run } from '../run';
import { type Step, taskOf } from '../step';
import { closeWait } from '../waits/close-wait';
import { askOperatorAboutWait } from '../waits/pending-work';
import { waitsForOperator } from './after-write';
import { finishStep } from './finish-step';
import { prepareStep } from './prepare-step';
import { runPause } from './run-pause';
import { failureHere, reportFailure } from './step-failure';

/** The halted calls for which no `reconcile` call is open. */
export const unhandledHalts = ({ halts, calls }: Run): readonly Halt[] =>
  halts.filter((halt) => !calls.some(({ subject }) => subject === halt.call.id));

function openStep(draft: Draft, step: Step): void {
  const { run } = draft;
  const { silent, work } = step.transition;
  if ((work || !silent) && isOutOfSteps(run)) {
    const isPending = awaitsPendingWrite(run, draft.workflow);
    return (isPending ? askOperatorAboutWait : reachLimit)(draft, stepLimit(run));
  }
  if (!silent) record(draft, 'used', { steps: 1 });
  prepareStep(draft, step);
}

/** A child has no `call_sent` event, so its controls are checked again when its call opens. */
function checkChild(draft: Draft): void {
  const call = draft.run.calls.at(-1);
  const violation = call && violationOf(draft, call.request);
  if (!call || !violation) return;
  closeCalls(draft, [call]);
  giveUp(draft, { ...call, private: failureHere(draft, violation).private ?? false }, violation);
}

/** Opens as many calls as may be open. Gives the limit that stops the next one, if one does. */
function launch(draft: Draft, step: Step): Failure | undefined {
  const { run } = draft;
  const { units = [], transition } = step;
  const width = transition.work?.kind === 'for_each' ? transition.work.concurrency : units.length;
  const halts = run.halts;
  // A child that stopped at its budget has its turn again, perhaps before some that are still open.
  const open = new Set(
    step.childNeeds && run.calls.flatMap((call) => (call.purpose === 'task' ? call.index : [])),
  );
  let { next } = step;
  let limit: Failure | undefined;
  for (; next < units.length && run.calls.length < width && run.halts === halts; next += 1) {
    const unit = units[next];
    if (!unit || step.results.get(next) || open.has(next)) continue;
    const { name, request } = unit;
    if ((limit = limitBefore(run, request))) break;
    const waiting = units.length - next;
    const joined = Math.min(waiting, width - run.calls.length);
    const budget =
      request.kind === 'child'
        ? childBudget(draft, request, next, request.join ? joined : waiting + 1)
        : undefined;
    if (typeof budget === 'string') {
      limit = limitFailure(run, budget);
      break;
    }
    const privateReply = run.private || taskOf(transition, next)?.private;
    openCall(draft, {
      step: name,
      purpose: 'task',
      index: next,
      key: step.keys.get(next)?.key ?? `${run.keyPrefix}:${step.visit}:${next}`,
      request: 'unit',
      effect: effectOf(request),
      private: (privateReply ?? unit.private) || undefined,
      privateReply,
      child: step.children.get(next)?.run,
      budget,
    });
    if (request.kind === 'child') checkChild(draft);
  }
  updateStep(draft, { next });
  return limit;
}

/** Does what the current step can do now. Returns false when it must wait for an event. */
export function runStep(draft: Draft, step: Step): boolean {
  const { run } = draft;
  if (step.phase === 'new' || step.phase === 'prepare') {
    (step.phase === 'new' ? openStep : prepareStep)(draft, step);
    return true;
  }
  const unopened =
    unhandledHalts(run).length > 0 || step.outdated ? undefined : launch(draft, step);
  // An open call may use less than was reserved for it, so a limit is not final yet.
  if (run.calls.length > 0) return false;

  // A child's rejection takes precedence over other failures, because no retry could make the step
  // succeed. Next is a gap in the settings, because the step must not be left with requests unsent.
  const hasItems = step.transition.work?.kind === 'for_each';
  const halted = run.halts
    .toSorted((a, b) => a.call.index - b.call.index)
    .map(({ call, failure }) => (hasItems ? { ...failure, item: call.index + 1 } : failure));
  const failures = halted.filter((each) => !measureOf(each));
  const reached = halted.find(measureOf);
  const limit = reached ? { code: reached.code, message: reached.message } : unopened;
  const failure =
    failures.find(({ code }) => code === CHILD_REJECTED) ??
    failures.find(isNotConfigured) ??
    failures[0];
  settleHalts(draft, run.halts);
  const { pause } = step.transition;
  if (failure) {
    if (pause) closeWait(draft);
    report(draft, { kind: 'step_failed', failure, others: failures });
  } else if (limit && waitsForOperator(draft)) reportFailure(draft, limit);
  else if (limit) reachLimit(draft, limit);
  else if (step.outdated) prepareStep(draft, step);
  else if (pause) return runPause(draft, run.step ?? step, pause);
  else finishStep(draft, run.step ?? step);
  return true;
}
