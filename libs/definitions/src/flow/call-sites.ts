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

function addSitesOf(state: State, add: (site: CallSite) => void): void {
  for (const tool of state.wait?.notify ?? []) add({ state, tool, purpose: 'notify', input: [] });
  for (const transition of exitsOf(state)) {
    const { approval, work } = transition;
    for (const tool of approval?.notify ?? []) {
      add({ state, transition, tool, purpose: 'notify', input: [] });
    }
    for (const { tool } of work?.kind === 'prefetch' ? work.corpora : []) {
      add({ state, transition, tool, purpose: 'task', input: [] });
    }
    for (const task of tasksOf(transition)) {
      const { executor, compensate } = task;
      if (executor.kind === 'tool' || executor.kind === 'child') {
        const { tool, input } = executor;
        const child = executor.kind === 'child' ? executor.route : undefined;
        add({ state, transition, task, purpose: 'task', tool, child, input });
      }
      if (compensate) add({ state, transition, task, purpose: 'compensate', ...compensate });
    }
  }
}

export function callSitesOf(workflow: Workflow): CallSite[] {
  const sites: CallSite[] = [];
  const add = (site: CallSite): void => {
    const tool = site.child === undefined && toolOf(workflow, site.tool).reconcile;
    sites.push(site);
    if (tool) sites.push({ ...site, tool, reconciles: true });
  };
  for (const state of workflow.states) addSitesOf(state, add);
  return sites;
}
