import {
  type Control,
  type Executor,
  exitsOf,
  memoize,
  type Task,
  tasksOf,
  toolOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import type { Request } from '../request';

const tasksIn = (workflow: Workflow): Task[] => workflow.states.flatMap(exitsOf).flatMap(tasksOf);

/** By capability. */
const controlsIn = memoize((workflow: Workflow): ReadonlyMap<string, readonly Control[]> => {
  const children = tasksIn(workflow).flatMap(({ executor }) =>
    executor.kind === 'child' ? { id: executor.tool, controls: executor.controls } : [],
  );
  return new Map(
    [...workflow.tools, ...children].flatMap(({ id, controls }) =>
      controls ? [[id, controls]] : [],
    ),
  );
});

export const controlsOn = (workflow: Workflow, request: Request): readonly Control[] =>
  ('tool' in request && controlsIn(workflow).get(request.tool)) || [];

export const needsApproval = (workflow: Workflow, request: Request): boolean =>
  controlsOn(workflow, request).some(({ approval }) => approval);

/** Whether a control asks for an approval of some call of the transition. */
export const isControlled = (workflow: Workflow, transition: Transition): boolean =>
  tasksOf(transition).some(
    ({ executor }) =>
      'tool' in executor &&
      controlsIn(workflow)
        .get(executor.tool)
        ?.some(({ approval }) => approval),
  );

function executorMayWrite(workflow: Workflow, executor: Executor): boolean {
  switch (executor.kind) {
    case 'tool':
      return toolOf(workflow, executor.tool).effect !== 'read';
    case 'model':
      return false;
    case 'script':
    case 'child':
      return true;
  }
}

/** Whether the transition's work may change something outside. */
export const mayWrite = (workflow: Workflow, transition: Transition): boolean =>
  tasksOf(transition).some(({ executor }) => executorMayWrite(workflow, executor));

export const sourceName = ({ route, tool }: { route: string; tool: string }): string =>
  `${route}/${tool}`;

/** The calls that the workflow's own preconditions ask about. */
export const watchedBy = memoize((workflow: Workflow): readonly string[] => {
  const preconditions = [...controlsIn(workflow).values()].flat().flatMap(({ after }) => after);
  return [...new Set(preconditions.flatMap(({ sources }) => sources.map(sourceName)))];
});
