import type { Plan, State, Task, Tool, Transition, Workflow } from './plan';

const indexes = new WeakMap<object, Map<string, unknown>>();

function find<T>(list: readonly T[], nameOf: (entry: T) => string, name: string): T {
  let index = indexes.get(list);
  if (!index) indexes.set(list, (index = new Map(list.map((entry) => [nameOf(entry), entry]))));
  const found = index.get(name);
  if (!found) throw new Error(`the plan refers to "${name}", which it does not hold`);
  return found as T;
}

export const stateOf = ({ states }: Workflow, name: string): State =>
  find(states, ({ id }) => id, name);

export const toolOf = ({ tools }: Workflow, name: string): Tool =>
  find(tools, ({ id }) => id, name);

export const childWorkflow = ({ children }: Plan, name: string): Workflow =>
  find(children, ({ route }) => route, name);

/** A state's transitions, and the moves that it offers after a failure. */
export const exitsOf = ({ transitions, onFailure }: State): readonly Transition[] =>
  onFailure.kind === 'ask' ? [...transitions, ...onFailure.moves] : transitions;

/** Whether a state that is no ending belongs to a state machine, and not to a stage list. */
export const isStateMachine = ({ onFailure }: State): boolean => onFailure.kind === 'ask';

export function tasksOf({ work }: Transition): readonly Task[] {
  if (!work || work.kind === 'prefetch') return [];
  return work.kind === 'parallel' ? work.tasks : [work.task];
}
