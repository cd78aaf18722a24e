import { joinedChildOf, type Approval, type State } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { refuseKeys } from '../documents/keys';
import type { Stage } from '../documents/workflow';
import { compileBranch, deterministic } from './branch';
import { placeKey, type StepContext } from './compilation';
import { compileFailures } from './failures';
import { compileApproval, formOutputOf, needsApproval, refuseIdleGate } from './gates';
import { compileHumanGate } from './human-gate';
import { compileQuestion } from './questions';
import { compileStageWork, memberContext, refuseTaskKeys } from './stage-work';
import { compilePauseOrSet, refuseOtherKinds, stepKindOf } from './step-kinds';

/** A state before the parts that all the states of one stage share are added. */
type StatePart = Pick<State, 'id' | 'transitions' | 'switch' | 'wait' | 'question'>;

const CALL_KEYS = ['side_effect', 'requires_approval', 'parallel', 'allow_empty'] as const;

function gatePart(stage: Stage, target: string, context: StepContext): StatePart {
  refuseTaskKeys(stage, 'a human gate', context);
  const keys = [...CALL_KEYS, 'wait', 'poll', 'ask', 'set'] as const;
  refuseKeys(stage, keys, 'does not apply to a human gate', context);
  return { id: stage.id, ...compileHumanGate(stage, target, context) };
}

/** A stage with `wait`, `ask` or `set`. */
function partWithoutCall(stage: Stage, target: string, context: StepContext): StatePart {
  const { id, ask } = stage;
  const hidden = stage.private || undefined;
  const what = `a stage with "${stepKindOf(stage)}"`;
  refuseOtherKinds({ wait: stage.wait, ask, set: stage.set, poll: stage.poll }, context);
  refuseTaskKeys(stage, what, context);
  refuseKeys(stage, [...CALL_KEYS, 'gate', 'type'], `does not apply to ${what}`, context);
  if (ask) return { id, ...compileQuestion(ask, { target, private: hidden }, context) };
  const own = compilePauseOrSet(stage, undefined, context);
  return {
    id,
    transitions: [{ ...deterministic(id, target), ...own, private: hidden }],
  };
}

/** The requests of a `parallel` stage leave together, so one approval covers them all. */
function approvalOf(stage: Stage, context: StepContext): Approval | undefined {
  const steps = [
    { written: stage, context },
    ...(stage.parallel ?? []).map((written, index) => ({
      written,
      context: memberContext(context, written, index),
    })),
  ];
  const [gated, ...others] = steps.filter(({ written }) => written.gate);
  for (const other of others) {
    refuseKeys(other.written, ['gate'], 'can stand only once in a "parallel" stage', other.context);
  }
  if (steps.some(({ written }) => needsApproval(written))) {
    return compileApproval(gated?.written.gate ?? {}, gated?.context ?? context);
  }
  if (gated) refuseIdleGate(gated.written, gated.context);
  return undefined;
}

function workParts(stage: Stage, target: string, context: StepContext): StatePart[] {
  const { id } = stage;
  const withForm = [stage, ...(stage.parallel ?? [])].find(({ gate }) => gate?.form);
  const form = withForm && formOutputOf(withForm.id);
  const { queries, work } = compileStageWork(stage, { ...context, form });
  const approval = approvalOf(stage, context);
  refuseOtherKinds(stage, context);
  const { pause } = compilePauseOrSet(stage, work, context);
  const hasPurpose = work ?? approval ?? pause ?? stage.branch ?? stage.next;
  if (!hasPurpose && (stage.llm_role ?? 'none') === 'none') {
    const message = `stage ${quoted(id)} has no tool and no llm_role, so it does nothing`;
    context.problems.warning(context.place, 'EMPTY_STAGE', message);
  }
  const hidden = stage.private || undefined;
  const call = {
    id,
    transitions: [{ ...deterministic(id, target), approval, work, pause, private: hidden }],
  };
  // The query is a step of its own, so that a retried call sends the query that was recorded.
  const callId = queries ? `${id}:call` : id;
  stage.parallel?.forEach((member, index) => {
    context.places.set(placeKey(callId, id, member.id), context.place.at('parallel', index));
  });
  if (!queries) return [call];
  context.places.set(callId, context.place);
  const query = { ...deterministic(id, callId), silent: true, work: queries, private: hidden };
  return [
    { id, transitions: [query] },
    { ...call, id: callId },
  ];
}

function partsOf(stage: Stage, target: string, context: StepContext): StatePart[] {
  if (stage.type === 'human_gate') return [gatePart(stage, target, context)];
  if (stage.wait ?? stage.ask ?? stage.set) return [partWithoutCall(stage, target, context)];
  return workParts(stage, target, context);
}

/** The states of one stage, its entry first. `following` is the next stage in the list, or `end`. */
export function compileStage(stage: Stage, following: string, context: StepContext): State[] {
  const { place } = context;
  context.places.set(stage.id, place);
  if (stage.branch)
    refuseKeys(stage, ['next'], 'cannot stand with "branch"; use its "default"', context);
  const branch = stage.branch && compileBranch(`${stage.id}:branch`, stage.branch, context);
  const target = branch?.id ?? context.target(stage.next ?? following, place.at('next'));
  const parts = partsOf(stage, target, context);
  const startsChild = parts.some(({ transitions }) => transitions.some(joinedChildOf));
  if (!stage.for_each && !stage.parallel && !startsChild) {
    refuseKeys(stage, ['again'], 'needs "for_each", "parallel" or a joined child', context);
  }
  const { failureCases, otherwise } = compileFailures(stage.on_failure, context);
  const hidden = [stage, ...(stage.parallel ?? [])].some((written) => written.private);
  return [...parts, ...(branch ? [branch] : [])].map((part) => ({
    ...part,
    name: stage.id,
    goal: stage.description,
    failureCases: structuredClone(failureCases),
    onFailure: otherwise ? { ...otherwise } : { kind: 'unstated' },
    private: hidden || undefined,
  }));
}
