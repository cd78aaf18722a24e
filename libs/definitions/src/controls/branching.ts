// Whether the way that a run takes out of a state depends on one step's output.
import { compileExpression, type State } from '@interlock/plan';
import { type FlowEdge, followsFailure } from '../flow/edges';
import type { Flow } from '../flow/flow';
import type { PostDominators } from '../flow/post-dominators';

/** Every outcome other than the one that is asked about. */
export const ELSEWHERE = ':elsewhere';

export interface PrerequisiteOutput {
  /** The name under which `outputs` holds it. */
  readonly output: string;
  /** Only the `result` of a child's output can hold it. */
  readonly isChild: boolean;
}

/** `has(outputs.name)` only asks whether the step has run, so it does not count. */
export function readsOutput(
  source: string | undefined,
  { output, isChild }: PrerequisiteOutput,
): boolean {
  if (source === undefined) return false;
  const { reads, tests } = compileExpression(source);
  return [...reads, ...tests.filter((path) => path.length > 2)].some(
    ([root, name, field = 'result']) =>
      root === 'outputs' && name === output && (!isChild || field === 'result'),
  );
}

/** The conditions that a run has evaluated when it leaves by this edge. */
function conditionsOn(edge: FlowEdge): (string | undefined)[] {
  const { from, transition } = edge;
  if (!transition || followsFailure(edge)) return [transition?.guard];
  const automatic = from.transitions.filter(({ actor }) => actor === 'deterministic');
  const position = automatic.indexOf(transition);
  const passedOver = position < 0 ? automatic : automatic.slice(0, position);
  return [from.switch, transition.guard, ...passedOver.map(({ guard }) => guard)];
}

function waysOutOf(state: State, flow: Flow): (FlowEdge | string)[] {
  const taken = flow
    .from(state.id)
    .filter((edge) => edge.kind === 'taken' && !followsFailure(edge));
  const conditions = new Set(state.transitions.map(({ when, guard }) => when ?? guard));
  // A lone condition stops the run when it fails. Several may well cover every value between them.
  if (conditions.size === 1 && !conditions.has(undefined)) return [...taken, ELSEWHERE];
  const isExhaustive = state.switch && conditions.has('true') && conditions.has('false');
  return isExhaustive ? taken.filter(({ transition }) => transition?.when !== undefined) : taken;
}

/**
 * Whether an edge depends on the output. A branch whose paths all join again before the controlled
 * call does not count.
 */
export function branchesOn(
  edge: FlowEdge,
  verdict: PrerequisiteOutput,
  flow: Flow,
  postDominators: PostDominators,
): boolean {
  if (!conditionsOn(edge).some((source) => readsOutput(source, verdict))) return false;
  return followsFailure(edge) || postDominators.diverge(edge.from, waysOutOf(edge.from, flow));
}
