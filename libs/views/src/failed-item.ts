import type { Decision, Run, Undo, Unit } from '@interlock/interpreter';
import { exitsOf, type Workflow } from '@interlock/plan';

interface Subject {
  /** The item of a `for_each`, from 1. */
  readonly item?: number;
  readonly unit?: Unit;
}

/** A compensation's key begins with that of its call: the run's prefix, the visit and the item's index. */
function undoneItem(
  workflow: Workflow,
  { keyPrefix }: Run,
  { state, step, key }: Undo,
): number | undefined {
  const isItem = workflow.states
    .filter(({ name }) => name === state)
    .flatMap(exitsOf)
    .some((exit) => exit.step === step && exit.work?.kind === 'for_each');
  return isItem ? Number(key.slice(keyPrefix.length).split(':')[2]) + 1 : undefined;
}

/** The item and the request whose failure opened the decision, if it was one of several. */
export function failedSubject(workflow: Workflow, run: Run, decision: Decision): Subject {
  const { subject, offers, failure } = decision;
  const undo = run.undo.last();
  const isUndo =
    subject?.call.purpose === 'compensate' ||
    offers.some(({ action }) => action.kind === 'skip_undo');
  if (undo && isUndo) {
    const { step: name, request, private: hidden } = undo;
    return {
      item: undoneItem(workflow, run, undo),
      unit: request && { name, request, private: hidden },
    };
  }
  if (subject?.call.purpose === 'task' && run.step?.transition.work?.kind === 'for_each') {
    return { item: subject.call.index + 1 };
  }
  const item = failure?.item;
  return { item, unit: item === undefined ? undefined : run.step?.units?.[item - 1] };
}
