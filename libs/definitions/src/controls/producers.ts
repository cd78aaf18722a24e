// The steps that set each entry of `outputs` and of `decisions`.
import { exitsOf, type Task, tasksOf, type Transition, type Workflow } from '@interlock/plan';

export interface Producer {
  readonly transition: Transition;
  readonly task?: Task;
  /** The output is the form of the transition's approval. */
  readonly isForm?: boolean;
}

function add<T>(lists: Map<string, T[]>, name: string, item: T): void {
  lists.set(name, [...(lists.get(name) ?? []), item]);
}

export function producersByOutput(transitions: readonly Transition[]): Map<string, Producer[]> {
  const producers = new Map<string, Producer[]>();
  for (const transition of transitions) {
    if (!transition.work) add(producers, transition.step, { transition });
    for (const task of tasksOf(transition)) add(producers, task.name, { transition, task });
    const form = transition.approval?.form;
    if (form) add(producers, form.output, { transition, isForm: true });
  }
  return producers;
}

/** A decision stands under the name of its state and under that of its step. */
export function movesByDecision({ states }: Workflow): Map<string, Transition[]> {
  const moves = new Map<string, Transition[]>();
  for (const state of states) {
    for (const move of exitsOf(state)) {
      if (move.actor === 'deterministic' && !move.approval) continue;
      for (const name of [state.name, move.step]) add(moves, name, move);
    }
  }
  return moves;
}
