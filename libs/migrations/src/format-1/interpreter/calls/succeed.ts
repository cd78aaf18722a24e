import { JsonNode } from '@interlock/json';
import { toolOf } from '../../lookup';
import type { Call, Unit } from '../request';
import { scopeOf } from '../requests/prepare-units';
import { evaluateInputs, toolRequest } from '../requests/tool-request';
import type { Draft, Step, UnitResult } from '../run';
import { learnSecrets, routePaths } from '../secrets';
import { tryTo } from '../step-error';
import { extendTrail } from '../trail';
import { failureOf } from './open-call';

/** The request is built now, because a loop may overwrite the outputs that it reads. */
function rememberUndo(draft: Draft, step: Step, unit: Unit, call: Call, result: UnitResult): void {
  const { run, workflow } = draft;
  const compensate = unit.task?.compensate;
  if (!compensate) return;
  const outputs = new Map(run.outputs).set(unit.name, new JsonNode(result.output));
  const scope = { ...scopeOf(run, step.args), outputs, item: unit.item };
  const { value, failure } = tryTo(() =>
    toolRequest(draft, toolOf(workflow, compensate.tool), evaluateInputs(compensate.input, scope)),
  );
  run.undo = run.undo.push({
    step: unit.name,
    state: run.stateName,
    key: `${call.key}:undo`,
    private: call.private,
    request: value,
    failure: failure && failureOf(call, failure),
  });
}

/** Takes the newest compensation off the stack. */
export function finishUndo(draft: Draft, ok: boolean): void {
  const { run } = draft;
  const undo = run.undo.last();
  if (!undo) return;
  run.undo = run.undo.pop();
  const { step: transition, state } = undo;
  extendTrail(draft, { transition, state, actor: 'deterministic', ok, compensation: true });
}

/** Records that a call did its work, whether it said so, `reconcile` did, or an operator did. */
export function succeed(draft: Draft, call: Call, result: UnitResult): void {
  const { run, workflow } = draft;
  if (call.purpose === 'compensate') return finishUndo(draft, true);
  const { step } = run;
  const unit = step?.units?.[call.index];
  if (call.purpose !== 'task' || !step || !unit) return;

  learnSecrets(draft, result.output, routePaths(workflow, 'outputs', unit.name));
  run.step = { ...step, results: step.results.set(call.index, result) };
  if (call.effect !== 'read') run.wrote = true;
  rememberUndo(draft, step, unit, call, result);
}
