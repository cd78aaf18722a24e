// What can still happen once a run has reached some state.
import { exitsOf, stateOf, tasksOf } from './lookup';
import type { Workflow } from './plan';
import type { State, Transition } from './state';

function targetsOf(state: State): string[] {
  const routes = [state.onFailure, ...(state.failureCases ?? []).map(({ route }) => route)];
  return [
    ...exitsOf(state).flatMap(({ target, approval }) => [
      target,
      approval?.onReject,
      approval?.timeout?.target,
    ]),
    state.wait?.timeout?.target,
    ...routes.map((route) => (route.kind === 'goto' ? route.target : undefined)),
  ].filter((target) => target !== undefined);
}

/** The state, and every state that some path leads to from it. */
export function statesFrom(workflow: Workflow, id: string): State[] {
  const found = new Set([stateOf(workflow, id)]);
  for (const state of found)
    for (const next of targetsOf(state)) found.add(stateOf(workflow, next));
  return [...found];
}

export function expressionsOfTransition(transition: Transition): string[] {
  const { guard, gate, approval, work } = transition;
  const inputs = tasksOf(transition).flatMap(({ executor, compensate }) => [
    ...executor.input,
    ...(compensate?.input ?? []),
  ]);
  return [
    guard,
    gate?.exclude,
    approval?.gate.exclude,
    work?.kind === 'for_each' ? work.list : undefined,
    ...inputs.map(([, source]) => source),
  ].filter((source) => source !== undefined);
}

export const expressionsOf = (state: State): string[] =>
  [state.switch, state.ending?.result, ...exitsOf(state).flatMap(expressionsOfTransition)].filter(
    (source) => source !== undefined,
  );
