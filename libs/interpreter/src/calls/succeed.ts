import { writeJson } from '@interlock/json';
import { outputPaths, type Task, toolOf } from '@interlock/plan';
import { record, share, shareRequest, updateRun } from '../changes/record';
import { MASK } from '../changes/text';
import { keepEvidence } from '../controls/preconditions';
import { errorOf, readsCalls, repeatsMask, withOwnReply } from '../data/outputs';
import { combined } from '../data/provenance';
import { maskedValue } from '../data/scope';
import { learnSecrets } from '../data/secrets';
import { noteWriter } from '../deadlines/doubts';
import { finishDeadline } from '../deadlines/finish-deadline';
import { deadlineOf } from '../deadlines/open-deadlines';
import type { Draft } from '../draft';
import type { StepFailure } from '../failure';
import { type Call, isStepOrDeadline } from '../request';
import { RequestContext } from '../requests/request-context';
import { toolRequest } from '../requests/tool-request';
import { type Step, taskOf, type UnitResult } from '../step';
import { tryTo, withoutExpressions } from '../step-error';
import { extendTrail } from '../trail';
import type { Unit } from '../unit';
import { failureOf } from './open-call';

/** The request is built now, because a loop may overwrite the outputs that it reads. */
function rememberUndo(
  draft: Draft,
  step: Step | undefined,
  { name, item }: Pick<Unit, 'name' | 'item'>,
  { tool, input }: NonNullable<Task['compensate']>,
  call: Call,
  result: UnitResult,
): void {
  const { run, workflow } = draft;
  const work = step?.transition.work;
  const context = new RequestContext(draft, {
    args: step?.args,
    each: work?.kind === 'for_each' ? work : undefined,
  });
  const own = withOwnReply(draft, name, result);
  const { value, failure } = tryTo(() => {
    const fields = context.inputs(input, item, own);
    // The task's own output is not published yet, so nothing has marked it as holding a mask.
    const masked =
      repeatsMask(run, call.request.kind, result.output) &&
      input.find((_, index) => fields[index]?.[1].includes(MASK));
    if (masked) throw maskedValue(masked[1]);
    return toolRequest(context, toolOf(workflow, tool), fields);
  });
  const hidden = call.private || (combined([context.provenance(input), result]).private ?? false);
  record(draft, 'undo_added', {
    step: name,
    state: step ? run.stateName : name,
    key: `${call.key}:undo`,
    private: hidden,
    request: value && shareRequest(draft, value.request),
    failure: failure && failureOf({ step: name, private: hidden }, failure),
  });
}

/** Takes the newest compensation off the stack. */
export function finishUndo(draft: Draft, ok: boolean): void {
  const undo = draft.run.undo.last();
  if (!undo) return;
  record(draft, 'undo_removed', null);
  if (!ok) updateRun(draft, { lastingWrite: true });
  const { step: transition, state } = undo;
  extendTrail(draft, { transition, state, actor: 'deterministic', ok, compensation: true });
}

export function keepResult(draft: Draft, index: number, result: UnitResult): void {
  const { output, notes, answer, status, headers } = result;
  record(draft, 'finished', {
    index,
    output: share(draft, output),
    notes: notes.map((note) => share(draft, note)),
    answer: answer && share(draft, answer),
    status: readsCalls(draft.workflow) ? status : undefined,
    headers,
    failed: result.failed,
    private: result.private,
    suppliers: result.suppliers,
  });
}

/** With `on_item_failure: continue`, the error becomes the item's output. */
export function failItem(draft: Draft, index: number, failure: StepFailure): void {
  const { step } = draft.run;
  // The output is not private just because the request was, so it gets only the error's code.
  const isHidden =
    failure.private && !draft.run.private && !(step && taskOf(step.transition, index)?.private);
  const { code, detail } = failure;
  const told = isHidden
    ? { code, message: 'the details are private' }
    : { code, message: withoutExpressions(failure), detail };
  const output = writeJson({ error: errorOf(told) });
  keepResult(draft, index, { output, notes: [output], answer: output, failed: true });
}

/** Records that a call succeeded, according to its reply, to `reconcile` or to an operator. */
export function succeed(draft: Draft, call: Call, result: UnitResult): void {
  const { run, plan, workflow } = draft;
  if (call.purpose === 'compensate') return finishUndo(draft, true);
  const isDeadline = call.purpose === 'deadline';
  const step = isDeadline ? undefined : run.step;
  const task = isDeadline
    ? deadlineOf(workflow, call.index).task
    : step && taskOf(step.transition, call.index);
  const unit = isDeadline ? task : step?.units?.[call.index];
  if (!isStepOrDeadline(call) || !unit) return;

  // A held call was never recorded as sent, which is what ends its interrupts.
  if (call.restoreDoubt && !isDeadline) updateRun(draft, { interrupts: undefined });
  const compensate = task?.compensate;
  learnSecrets(draft, result.output, outputPaths(plan, unit.name));
  if (isDeadline) finishDeadline(draft, call.index, result);
  else keepResult(draft, call.index, result);
  keepEvidence(draft, call.request, result.output, compensate !== undefined);
  if (call.effect !== 'read') {
    noteWriter(draft, unit.name);
    updateRun(draft, { wrote: true, lastingWrite: run.lastingWrite ?? (!compensate || undefined) });
  }
  if (compensate) rememberUndo(draft, step, unit, compensate, call, result);
}
