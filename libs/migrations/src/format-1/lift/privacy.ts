// Format 1 did not follow a private value into the requests that read it.
import type * as today from '@interlock/interpreter';
import { compileExpression } from '../expressions/compile-expression';
import type { Unit } from '../interpreter/request';
import type { Run } from '../interpreter/run';
import { tasksOf } from '../lookup';
import type { Inputs, Task, Work } from '../plan';

function readsPrivate({ privateOutputs }: Run, source: string): boolean {
  if (privateOutputs.size === 0) return false;
  const { reads, tests } = compileExpression(source);
  return [...reads, ...tests].some(
    ([root, name]) => root === 'outputs' && (name === undefined || privateOutputs.has(name)),
  );
}

const holdsPrivate = (run: Run, task: Task, input: Inputs, work?: Work): boolean =>
  Boolean(task.private) ||
  input.some(([, source]) => readsPrivate(run, source)) ||
  (work?.kind === 'for_each' && readsPrivate(run, work.list));

/** Whether the requests of the current step's task with this name are private, or its compensation. */
export function isPrivateTask(run: Run, name: string, part: 'executor' | 'compensate'): boolean {
  const transition = run.step?.transition;
  const task = transition && tasksOf(transition).find((each) => each.name === name);
  return task ? holdsPrivate(run, task, task[part]?.input ?? [], transition.work) : false;
}

export const liftUnit = (run: Run, { task, ...unit }: Unit, work?: Work): today.Unit => ({
  ...unit,
  private: task && holdsPrivate(run, task, task.executor.input, work),
});
