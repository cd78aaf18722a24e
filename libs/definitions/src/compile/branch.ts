import type { State, Transition } from '@interlock/plan';
import type { WrittenBranch } from '../documents/workflow';
import { expression, type StepContext } from './compilation';

export const deterministic = (name: string, target: string): Transition => ({
  name,
  step: name,
  actor: 'deterministic',
  target,
});

/** The state, with this id, that follows the `branch` at the context's place. */
export function compileBranch(
  id: string,
  branch: WrittenBranch,
  context: StepContext,
): Pick<State, 'id' | 'switch' | 'transitions'> {
  const place = context.place.at('branch');
  const way = (written: string, ...path: string[]): Transition => ({
    ...deterministic(context.name, context.target(written, place.at(...path))),
    silent: true,
  });
  const transitions = Object.entries(branch.cases).map(([when, written]): Transition => ({
    ...way(written, 'cases', when),
    when,
  }));
  if (branch.default) transitions.push(way(branch.default, 'default'));
  if (transitions.length === 0) {
    context.problems.error(place.at('cases'), 'INVALID_VALUE', '"cases" must not be empty');
  }
  context.places.set(id, place);
  const value = expression(
    { ...context, scope: { state: id, guard: context.scope.guard } },
    branch.value,
    place.at('value'),
  );
  return { id, switch: value, transitions };
}
