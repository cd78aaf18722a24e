import { exitsOf, tasksOf } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import type { Compilation, StateGraph } from './compilation';

/** The steps whose notes each name stands for. A `parallel` stage stands for those inside it. */
function notesByName({ states }: StateGraph): Map<string, Set<string>> {
  const notes = new Map([['goal', new Set(['goal'])]]);
  const add = (name: string, step: string | undefined): void => {
    const steps = notes.get(name) ?? new Set();
    notes.set(name, step === undefined ? steps : steps.add(step));
  };
  for (const { name, deadline } of states) if (deadline) add(name, undefined);
  for (const transition of states.filter(({ deadline }) => !deadline).flatMap(exitsOf)) {
    if (transition.silent || transition.unlessAnswered) continue;
    const { step, work, pause, argumentsSchema, approval } = transition;
    const isNoted =
      work?.kind === 'prefetch' || pause?.kind === 'signal' || argumentsSchema || approval?.form;
    add(step, isNoted && !transition.private ? step : undefined);
    for (const task of tasksOf(transition)) {
      for (const name of [step, task.name]) add(name, task.private ? undefined : task.name);
    }
  }
  return notes;
}

/** Once every step is known: turns the names in each `sees` into the steps that leave notes. */
export function resolveSees(graph: StateGraph, noun: string, compilation: Compilation): void {
  const { narrowed, problems } = compilation;
  if (narrowed.length === 0) return;
  const notes = notesByName(graph);
  for (const { executor, place } of narrowed) {
    const steps = executor.sees?.flatMap((name, index) => {
      const found = notes.get(name);
      if (!found) {
        const message = `there is no ${noun} ${quoted(name)}${didYouMean(name, notes.keys())}`;
        problems.error(place.at(index), `UNKNOWN_${noun.toUpperCase()}`, message);
      } else if (found.size === 0) {
        const message = `${quoted(name)} leaves no note, since it is private, has no output, or is a timer, a set or a deadline; take it out of "sees", and name what the model needs in "input"`;
        problems.error(place.at(index), 'INVALID_VALUE', message);
      }
      return [...(found ?? [])];
    });
    executor.sees = [...new Set(steps)];
  }
}
