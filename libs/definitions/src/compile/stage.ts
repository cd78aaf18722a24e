import { joinedChildOf, type Approval, type State, type Transition } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { refuseKeys } from '../documents/keys';
import type { Stage } from '../documents/workflow';
import { expression, placeKey, type StepContext } from './compilation';
import { compileFailures } from './failures';
import {
  compileApproval,
  compileGate,
  compileWait,
  formOutputOf,
  needsApproval,
  refuseIdleGate,
  rejectionTarget,
} from './gates';
import { compileStageWork, memberContext, refuseTaskKeys } from './stage-work';

/** A state before the parts that all the states of one stage share are added. */
type StatePart = Pick<State, 'id' | 'transitions' | 'switch' | 'wait'>;

const step = (name: string, target: string): Transition => ({
  name,
  step: name,
  actor: 'deterministic',
  target,
});

function branchPart(branch: NonNullable<Stage['branch']>, context: StepContext): StatePart {
  const { name } = context;
  const [id, place] = [`${name}:branch`, context.place.at('branch')];
  const way = (written: string, ...path: string[]): Transition => ({
    ...step(name, context.target(written, place.at(...path))),
    silent: true,
  });
  const transitions = Object.entries(branch.cases).map(([when, written]): Transition => ({
    ...way(written, 'cases', when),
    when,
  }));
  if (branch.default) transitions.push(way(branch.default, 'default'));
  if (transitions.length === 0) {
    context.problems.error(place.at('cases'), 'INVALID_VALUE', '"cases" must not be empty');
  }
  context.places.set(id, place);
  const value = expression({ ...context, scope: { state: id } }, branch.value, place.at('value'));
  return { id, switch: value, transitions };
}

function gatePart(stage: Stage, target: string, context: StepContext): StatePart {
  const { id, gate: written = {} } = stage;
  refuseTaskKeys(stage, 'a human gate', context);
  const keys = ['side_effect', 'requires_approval', 'parallel', 'allow_empty'] as const;
  refuseKeys(stage, keys, 'does not apply to a human gate', context);
  const gate = compileGate(written, context);
  const move = { step: id, actor: 'human', private: stage.private || undefined } as const;
  const onReject = rejectionTarget(written, context);
  return {
    id,
    wait: compileWait(written, context),
    transitions: [
      { ...move, name: 'approve', target, gate, argumentsSchema: written.form },
      { ...move, name: 'reject', target: onReject, gate: { ...gate, approvals: 1 } },
    ],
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
  if (!work && !approval && !stage.branch && !stage.next && (stage.llm_role ?? 'none') === 'none') {
    const message = `stage ${quoted(id)} has no tool and no llm_role, so it does nothing`;
    context.problems.warning(context.place, 'EMPTY_STAGE', message);
  }
  const hidden = stage.private || undefined;
  const call = { id, transitions: [{ ...step(id, target), approval, work, private: hidden }] };
  // The query is a step of its own, so that a retried call sends the query that was recorded.
  const callId = queries ? `${id}:call` : id;
  stage.parallel?.forEach((member, index) => {
    context.places.set(placeKey(callId, id, member.id), context.place.at('parallel', index));
  });
  if (!queries) return [call];
  context.places.set(callId, context.place);
  const query = { ...step(id, callId), silent: true, work: queries, private: hidden };
  return [
    { id, transitions: [query] },
    { ...call, id: callId },
  ];
}

/** The states of one stage, its entry first. `following` is the next stage in the list, or `end`. */
export function compileStage(stage: Stage, following: string, context: StepContext): State[] {
  const { place } = context;
  context.places.set(stage.id, place);
  if (stage.branch)
    refuseKeys(stage, ['next'], 'cannot stand with "branch"; use its "default"', context);
  const branch = stage.branch && branchPart(stage.branch, context);
  const target = branch?.id ?? context.target(stage.next ?? following, place.at('next'));
  const parts =
    stage.type === 'human_gate'
      ? [gatePart(stage, target, context)]
      : workParts(stage, target, context);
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
