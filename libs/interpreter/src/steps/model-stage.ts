// A model stage after a write may be checking that write. So if it fails, the run neither continues
// nor compensates, but waits for an operator.
import {
  compileExpression,
  exitsOf,
  expressionsOf,
  isAddedRespond,
  type State,
  stateOf,
  statesFrom,
  tasksOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import type { Draft } from '../draft';
import { awaitsPendingWrite } from '../run';

/**
 * Whether this is the failure of a designer's model stage, or of a step that reads its answer,
 * after a write and with no `on_failure`.
 */
export function waitsForOperator({ run, workflow }: Draft, code?: string): boolean {
  const state = stateOf(workflow, run.state);
  if (state.onFailure.kind !== 'unstated' || isAddedRespond(state)) return false;
  if (awaitsPendingWrite(run)) return true;
  if (!run.wrote) return false;
  if (code === 'MASKED_VALUE') return true;
  const [first] = stateOf(workflow, state.name).transitions;
  const tasks = first && !first.silent ? tasksOf(first) : [];
  return tasks.length > 0 && tasks.every(({ executor }) => executor.kind === 'model');
}

function canReject(state: State): boolean {
  const tasks = exitsOf(state).flatMap(tasksOf);
  return (
    (state.ending !== undefined && state.ending.status !== 'completed') ||
    tasks.some(({ executor }) => executor.kind === 'child' && executor.join)
  );
}

function reads(state: State, names: readonly string[]): boolean {
  const paths = expressionsOf(state)
    .map(compileExpression)
    .flatMap((expression) => [...expression.reads, ...expression.tests]);
  const seen = exitsOf(state)
    .flatMap(tasksOf)
    .flatMap(({ executor }) => (executor.kind === 'model' && executor.sees) || []);
  return (
    paths.some(([root, name]) => root === 'outputs' && (!name || names.includes(name))) ||
    seen.some((name) => names.includes(name))
  );
}

export function maySkip(workflow: Workflow, transition: Transition): boolean {
  const names = [transition.step, ...tasksOf(transition).map(({ name }) => name)];
  const later = statesFrom(workflow, transition.target);
  return (
    !transition.silent &&
    !transition.pause &&
    !later.some((state) => canReject(state) || reads(state, names))
  );
}
