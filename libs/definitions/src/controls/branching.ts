// Whether the way that a run takes out of a state depends on one step's output.
import { compileExpression, type State } from '@interlock/plan';
import { type Edge, followsFailure } from '../flow/edges';
import type { Flow } from '../flow/flow';
import type { Partings } from '../flow/partings';

/** Every outcome other than the one that is asked about. */
export const ELSEWHERE = ':elsewhere';

export interface Verdict {
  /** The name under which `outputs` holds it. */
  readonly output: string;
  /** Only the `result` of a child's output can hold it. */
  readonly isChild: boolean;
}

/** `has(outputs.name)` only asks whether the step has run, so it does not count. */
export function readsVerdict(source: string | undefined, { output, isChild }: Verdict): boolean {
  if (source === undefined) return false;
  const { reads, tests } = compileExpression(source);
  return [...reads, ...tests.filter((path) => path.length > 2)].some(
    ([root, name, field = 'result']) =>
      root === 'outputs' && name === output && (!isChild || field === 'result'),
  );
}

/** The conditions that a run has evaluated when it leaves by this edge. */
function conditionsOn(edge: Edge): (string | undefined)[] {
  const { from, transition } = edge;
  if (!transition || followsFailure(edge)) return [transition?.guard];
  const automatic = from.transitions.filter(({ actor }) => actor === 'deterministic');
  const position = automatic.indexOf(transition);
  const passedOver = position < 0 ? automatic : automatic.slice(0, position);
  return [from.switch, transition.guard, ...passedOver.map(({ guard }) => guard)];
}

function waysOutOf(state: State, flow: Flow): (Edge | string)[] {
  const taken = flow
    .from(state.id)
    .filter((edge) => edge.kind === 'taken' && !followsFailure(edge));
  const conditions = new Set(state.transitions.map(({ when, guard }) => when ?? guard));
  // A lone condition stops the run when it fails. Several may well cover every value between them.
  if (conditions.size === 1 && !conditions.has(undefined)) return [...taken, ELSEWHERE];
  const isExhaustive = state.switch && conditions.has('true') && conditions.has('false');
  return isExhaustive ? taken.filter(({ transition }) => transition?.when !== undefined) : taken;
}

/** A branch whose ways all come together again before the outcome has decided nothing. */
export function branchesOn(edge: Edge, verdict: Verdict, flow: Flow, partings: Partings): boolean {
  if (!conditionsOn(edge).some((source) => readsVerdict(source, verdict))) return false;
  return followsFailure(edge) || partings.part(edge.from, waysOutOf(edge.from, flow));
}
