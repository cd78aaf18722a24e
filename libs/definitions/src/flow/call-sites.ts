import {
  exitsOf,
  type Inputs,
  type State,
  type Task,
  tasksOf,
  toolOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';

/** A place from which a run can call a tool or start a child. */
export interface CallSite {
  readonly state: State;
  readonly transition?: Transition;
  readonly task?: Task;
  /** The capability's id, or a corpus's tool. */
  readonly tool: string;
  /** The route that it starts, in place of calling an endpoint. */
  readonly child?: string;
  readonly purpose: 'task' | 'compensate' | 'notify';
  /** It asks whether a call made for `purpose` applied, with that call's body. */
  readonly reconciles?: boolean;
  readonly input: Inputs;
}

function* sitesOfTask(state: State, transition: Transition, task: Task): Generator<CallSite> {
  const { executor, compensate } = task;
  const at = { state, transition, task };
  if (executor.kind === 'tool' || executor.kind === 'child') {
    const child = executor.kind === 'child' ? executor.route : undefined;
    yield { ...at, purpose: 'task', tool: executor.tool, child, input: executor.input };
  }
  if (compensate) yield { ...at, purpose: 'compensate', ...compensate };
}

function* sitesOfState(state: State): Generator<CallSite> {
  for (const tool of state.wait?.notify ?? []) yield { state, tool, purpose: 'notify', input: [] };
  for (const transition of exitsOf(state)) {
    const { approval, work } = transition;
    const at = { state, transition, input: [] };
    for (const tool of approval?.notify ?? []) yield { ...at, tool, purpose: 'notify' };
    for (const { tool } of work?.kind === 'prefetch' ? work.corpora : []) {
      yield { ...at, tool, purpose: 'task' };
    }
    for (const task of tasksOf(transition)) yield* sitesOfTask(state, transition, task);
  }
}

export const callSitesOf = (workflow: Workflow): CallSite[] =>
  workflow.states
    .flatMap((state) => [...sitesOfState(state)])
    .flatMap((site) => {
      const tool = site.child === undefined && toolOf(workflow, site.tool).reconcile;
      return tool ? [site, { ...site, tool, reconciles: true }] : [site];
    });
