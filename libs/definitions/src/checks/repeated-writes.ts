// Warns where the path that handles a failure would repeat a write that has already succeeded.
import {
  exitsOf,
  isFanOut,
  joinedChildOf,
  type Plan,
  type State,
  type Task,
  tasksOf,
  type Transition,
  variesByVisit,
} from '@interlock/plan';
import { quoted } from '@interlock/text';
import { type Compilation, placeOf } from '../compile/compilation';
import { describePath } from '../flow/describe-path';
import { type FlowEdge, followsFailure } from '../flow/edges';
import type { Flow } from '../flow/flow';
import { rulesOf } from './executor-rules';
import { validExpression } from './parse-expression';

interface WriteStep {
  readonly state: State;
  readonly transition: Transition;
  /** Those of its tasks that write. */
  readonly tasks: readonly Task[];
}

/** An edge that a run takes when nothing fails, times out or is rejected. */
const isOrdinary = (edge: FlowEdge): boolean =>
  edge.kind === 'taken' &&
  !followsFailure(edge) &&
  !(edge.transition?.actor === 'human' && edge.transition.name === 'reject');

/**
 * Whether the workflow handles the earlier write on this edge, by testing for it or by compensating
 * it.
 */
function handlesWrite({ tasks }: WriteStep, { from, transition }: FlowEdge): boolean {
  const conditions = [from.switch, ...exitsOf(from).map(({ guard }) => guard)];
  const reads = conditions
    .flatMap((source) => validExpression(source) ?? [])
    .flatMap((condition) => [...condition.reads, ...condition.tests]);
  const called = (transition ? tasksOf(transition) : []).map(({ executor }) => executor);
  return tasks.some(
    ({ name, compensate }) =>
      reads.some(([root, step]) => (root === 'outputs' || root === 'calls') && step === name) ||
      called.some((executor) => executor.kind === 'tool' && executor.tool === compensate?.tool),
  );
}

/** For each state that leads to `end` along `open` edges: the first edge of a shortest way. */
function waysTo(
  end: string,
  flow: Flow,
  open: (edge: FlowEdge) => boolean,
): Map<string, FlowEdge | undefined> {
  const ways = new Map<string, FlowEdge | undefined>([[end, undefined]]);
  for (const state of ways.keys()) {
    for (const edge of flow.into(state)) {
      if (!ways.has(edge.from.id) && open(edge)) ways.set(edge.from.id, edge);
    }
  }
  return ways;
}

/** A path back to the write, which begins with the failure of a step that comes after it. */
function pathBack(write: WriteStep, flow: Flow): FlowEdge[] | undefined {
  const { state, transition } = write;
  const own = flow.from(state.id).find((edge) => edge.transition === transition);
  if (!own || (transition.guard !== undefined && handlesWrite(write, own))) return undefined;
  const ways = waysTo(
    state.id,
    flow,
    (edge) => !followsFailure(edge) && !handlesWrite(write, edge),
  );
  const loop = waysTo(state.id, flow, isOrdinary);
  // A fan-out and a joined child keep what they have done when their own branch fails.
  const keeps = isFanOut(transition.work) || joinedChildOf(transition) !== undefined;
  const unfailing = flow.reach((edge) => !followsFailure(edge));
  const later = new Set([transition.target]);
  for (const id of later) {
    if (id === state.id) continue;
    for (const edge of flow.from(id)) {
      if (edge.from.name === state.name || !handlesWrite(write, edge)) later.add(edge.to);
      if (!followsFailure(edge) || !ways.has(edge.to)) continue;
      // Where a success leads back too, the write is meant to be made again and again.
      if (loop.has(id) || (keeps && edge.from.name === state.name)) continue;
      // A write that only handles failures is meant for each of them.
      if (!unfailing.has(state.id) && unfailing.has(id)) continue;
      if (edge.transition && handlesWrite(write, edge)) continue;
      const path = [edge];
      for (let next = ways.get(edge.to); next; next = ways.get(next.to)) path.push(next);
      if (path.slice(1).every(({ from }) => from !== edge.from)) return path;
    }
  }
  return undefined;
}

function checkPathBack(write: WriteStep, plan: Plan, flow: Flow, compilation: Compilation): void {
  const { state, transition } = write;
  const { work, step } = transition;
  if (work?.kind !== 'prefetch' && work?.again === 'all') return;
  const path = pathBack(write, flow);
  const failed = path?.[0]?.from.name;
  const place = failed !== undefined && placeOf(compilation, failed)?.at('on_failure');
  if (!path || failed === undefined || !place) return;
  const limit = work?.kind !== 'prefetch' && work?.again ? ', in spite of "again: unfinished"' : '';
  const repair =
    failed === state.name ? '' : `, or a repair step that leads back to ${quoted(failed)}`;
  const escalate = plan.workflow.stateMachine
    ? 'on_failure: { default: escalate }'
    : 'on_failure: escalate';
  const message = `when ${quoted(failed)} fails, ${quoted(step)} has succeeded and is sent again${limit}: ${describePath(path, state)}; write "${escalate}"${repair}`;
  compilation.problems.warning(place, 'WRITE_REPEATED', message);
}

/** Finished items are matched by their requests, and `now` differs at each visit. */
function checkMatching({ state, transition, tasks }: WriteStep, compilation: Compilation): void {
  const { work } = transition;
  if (work?.kind === 'prefetch' || work?.again !== 'unfinished') return;
  for (const { name, executor } of tasks) {
    for (const [field, source] of executor.input) {
      const reads = validExpression(source)?.reads ?? [];
      const place = placeOf(compilation, state.id, transition.name, name)?.at('input', field);
      if (!place || variesByVisit(reads) || !reads.some(([root]) => root === 'now')) continue;
      const message = `${quoted(field)} mixes "now" with other data, so what has finished will not match once the time changes it, and the run will wait for an operator with ITEMS_CHANGED; use "run.started_at", or give "now" a field of its own`;
      compilation.problems.warning(place, 'AGAIN_READS_NOW', message);
    }
  }
}

export function checkRepeatedWrites(plan: Plan, flow: Flow, compilation: Compilation): void {
  const hasFailurePath = flow.edges.some(followsFailure);
  for (const state of flow.graph.states) {
    for (const transition of exitsOf(state)) {
      const tasks = tasksOf(transition).filter(({ executor }) =>
        rulesOf(executor).isKnownToWrite(plan, compilation.settings),
      );
      if (tasks.length === 0) continue;
      if (hasFailurePath) checkPathBack({ state, transition, tasks }, plan, flow, compilation);
      checkMatching({ state, transition, tasks }, compilation);
    }
  }
}
