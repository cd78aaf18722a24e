// An earlier release built a run's unsent requests. Today's rules may build them differently.
import { fieldsOf, type JsonText } from '@interlock/json';
import { toolOf } from '@interlock/plan';
import { closeCalls, failureOf } from '../calls/open-call';
import { record, updateRun, updateStep } from '../changes/record';
import { MASK } from '../changes/text';
import { closeDecision } from '../decisions/open-decision';
import { type Draft, trialOf } from '../draft';
import { type Call, isToolRequest } from '../request';
import { requestDigest } from '../requests/describe-request';
import { namedBy, redactedGoalPaths, unnamedField } from '../requests/tool-request';
import type { Undo } from '../run';
import { type Step, unfinishedUnits } from '../step';
import { tryTo } from '../step-error';
import { buildAgain } from './prepare-step';

const MASKED = { code: 'MASKED_VALUE', message: 'its request holds a mask in place of a value' };

/** Closes the calls that have never left, so that they are opened again with what is built now. */
function closeUnsent(draft: Draft, purpose: Call['purpose']): void {
  const unsent = draft.run.calls.filter((call) => call.status === 'ready' && !call.doubtful);
  closeCalls(
    draft,
    unsent.filter((call) => call.purpose === purpose),
  );
}

/** A compensation cannot be built again, as its outputs may be gone. It loses what may not be sent. */
function scrub(draft: Draft, undo: Undo, index: number): void {
  const { request } = undo;
  if (!request || !isToolRequest(request)) return;
  const named = namedBy(toolOf(draft.workflow, request.tool));
  const fields: [string, JsonText | null][] = [];
  let holdsMask = false;
  for (const [name, json] of fieldsOf(request.body)) {
    const isFromGoal = draft.run.goal.fields.get(name)?.json === json;
    holdsMask ||= name !== 'notes' && !isFromGoal && json.includes(MASK);
    if (!isFromGoal || named.includes(name)) continue;
    const kept = unnamedField(name, json, redactedGoalPaths(draft));
    if (kept !== json) fields.push([name, kept ?? null]);
  }
  if (fields.length === 0 && !request.body.includes(MASK)) return;
  const failure = holdsMask ? failureOf(undo, MASKED) : undefined;
  record(draft, 'undo_scrubbed', { index, fields: Object.fromEntries(fields), failure });
  closeUnsent(draft, 'compensate');
}

function isBuiltAlike(draft: Draft, step: Step): boolean {
  const { value: built } = tryTo(() => buildAgain(trialOf(draft), step));
  if (!built || built.length !== step.units?.length) return false;
  return unfinishedUnits(step).every(([index, unit]) => {
    const again = built[index]?.unit;
    return again && requestDigest([again]) === requestDigest([unit]);
  });
}

/** A request that is now built differently is not sent as it was, and so is approved again. */
export function rebuild(draft: Draft): void {
  const { run } = draft;
  const { step, decision } = run;
  updateRun(draft, { stale: undefined });
  run.undo.forEach((undo, index) => scrub(draft, undo, index));
  if (!step?.units || run.stop || isBuiltAlike(draft, step)) return;

  closeUnsent(draft, 'task');
  updateStep(draft, { outdated: true });
  if (decision?.reason !== 'approval') return;
  closeDecision(draft);
  if (!decision.subject) updateStep(draft, { phase: 'prepare' });
}
