import {
  deadlinesOf,
  memoize,
  type State,
  type Task,
  tasksOf,
  type Workflow,
} from '@interlock/plan';
import { updateRun } from '../changes/record';
import type { Draft } from '../draft';
import type { OpenDeadline } from '../run';
import { timeOf } from '../waits/wait-terms';

/** Fixes the time of each of the workflow's deadlines. Throws if one cannot be evaluated. */
export function setDeadlines(draft: Draft): void {
  const states = deadlineStates(draft.workflow);
  if (states.length === 0) return;
  const deadlines = states.map(({ deadline }, index) => ({
    index,
    at: timeOf(draft, deadline?.at ?? ''),
    key: `${draft.run.keyPrefix}:deadline:${index}`,
  }));
  updateRun(draft, { deadlines: deadlines.sort((a, b) => a.at - b.at) });
}

const deadlineStates = memoize(deadlinesOf);

export function deadlineOf(workflow: Workflow, index: number): { state: State; task: Task } {
  const state = deadlineStates(workflow)[index];
  const [task] = state?.transitions.flatMap(tasksOf) ?? [];
  if (!state || !task) throw new Error(`the plan has no deadline ${index}`);
  return { state, task };
}

export function updateDeadline(
  draft: Draft,
  index: number | undefined,
  fields: Partial<OpenDeadline>,
): void {
  const deadlines = draft.run.deadlines.map((each) =>
    each.index === index ? { ...each, ...fields } : each,
  );
  updateRun(draft, { deadlines });
}

export function closeDeadline(draft: Draft, index: number | undefined): void {
  updateRun(draft, { deadlines: draft.run.deadlines.filter((each) => each.index !== index) });
}
