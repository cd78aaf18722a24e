import type { RunSummary, RunView } from '@interlock/api';
import {
  type Caller,
  hasEnded,
  hasPrivateResult,
  isPrivateOutput,
  mask,
  mayCancel,
  mayResume,
  resumeProblem,
  type Run,
} from '@interlock/interpreter';
import type { JsonText } from '@interlock/json';
import type { Plan } from '@interlock/plan';
import { Lens, timestamp, VALUE_ROOM } from './lens';
import { viewWait } from './view-wait';

export interface PlannedRun {
  readonly plan: Plan;
  readonly planDigest: string;
  readonly run: Run;
}

/** The most that a view's outputs hold together, in characters, and what each gets past that. */
const OUTPUTS_ROOM = 8 * VALUE_ROOM;
const SMALL_ROOM = 512;

function summarise({ plan, planDigest, run }: PlannedRun, lens: Lens): RunSummary {
  const { workflow } = plan;
  return {
    run_id: run.id,
    route_id: workflow.route,
    route_version: workflow.version,
    plan_digest: planDigest,
    status: run.status,
    state: run.stateName,
    initiator: run.initiator,
    session_id: run.session,
    parent_run_id: run.parent,
    created_at: timestamp(run.startedAt),
    updated_at: timestamp(run.updatedAt),
    decision: run.wait && viewWait(workflow, lens, run.wait),
  };
}

/** A row of the inbox. */
export const viewSummary = (planned: PlannedRun, caller: Caller): RunSummary =>
  summarise(planned, new Lens(planned.run, caller));

function outputsOf(lens: Lens): RunView['outputs'] {
  const { run } = lens;
  const visible = [...run.outputs].filter(([name]) => lens.sees(isPrivateOutput(run, name)));
  let left = OUTPUTS_ROOM;
  // The newest outputs matter most to the next decision, so they get the room first.
  const shown = visible.reverse().map(([name, { json }]) => {
    const room = Math.max(SMALL_ROOM, Math.min(VALUE_ROOM, left));
    if (json.length <= room) left -= json.length;
    return [name, lens.value(json, `outputs/${encodeURIComponent(name)}`, room)] as const;
  });
  return Object.fromEntries(shown.reverse());
}

export function viewRun(planned: PlannedRun, caller: Caller): RunView {
  const { run } = planned;
  const { result, error, rejection, warnings, usage } = run;
  const lens = new Lens(run, caller);
  const canCancel = !hasEnded(run) && !run.stop && mayCancel(run, caller);
  const canResume = mayResume(caller) && !resumeProblem(run);
  const details: Omit<RunView, keyof RunSummary> = {
    goal: lens.sees(false) ? lens.value(run.goal.json, 'goal') : undefined,
    chain: Array.from(run.trail.slice(run.chainFrom), (entry) => lens.step(entry)),
    outputs: outputsOf(lens),
    result:
      result && lens.sees(hasPrivateResult(run))
        ? lens.value(result, undefined, Infinity)
        : undefined,
    error: error && lens.failure(error),
    rejection,
    warning: warnings.length > 0 ? warnings.join('; ') : undefined,
    children:
      run.children.size > 0
        ? [...run.children].map(({ step, run: id }) => ({ step, run_id: id }))
        : undefined,
    actions: [...(canCancel ? ['cancel' as const] : []), ...(canResume ? ['resume' as const] : [])],
    usage: {
      model_calls: usage.modelCalls,
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
    },
  };
  return Object.assign(summarise(planned, lens), details);
}

/** A whole output. Undefined if there is none that this caller may see. */
export function viewOutput(run: Run, caller: Caller, name: string): JsonText | undefined {
  const output = run.outputs.get(name);
  return output && new Lens(run, caller).sees(isPrivateOutput(run, name))
    ? mask(run, output.json)
    : undefined;
}

export const viewGoal = (run: Run, caller: Caller): JsonText | undefined =>
  new Lens(run, caller).sees(false) ? mask(run, run.goal.json) : undefined;
