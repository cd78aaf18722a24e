import { textOf } from '@interlock/json';
import { evaluate, type State } from '@interlock/plan';
import { guardHolds, refuseMasks, scopeOf } from '../data/scope';
import type { Draft } from '../draft';
import { StepError } from '../step-error';

/** The place of the first deterministic transition that holds, or -1. */
export function automaticExit(draft: Draft, state: State): number {
  const { run } = draft;
  if (state.switch !== undefined) refuseMasks(run, state.switch);
  const value = state.switch && textOf(evaluate(state.switch, scopeOf(draft)));
  const exit = state.transitions.findIndex(
    ({ actor, when, unlessAnswered, guard }) =>
      actor === 'deterministic' &&
      (when === undefined || when === value) &&
      !(unlessAnswered && run.answer) &&
      (guard === undefined || guardHolds(draft, guard)),
  );
  if (exit >= 0 || value === undefined) return exit;
  const shown = value.length > 200 ? 'a long value' : JSON.stringify(value);
  throw new StepError(
    'BRANCH_UNMATCHED',
    `the branch after ${state.name} has no case for ${shown}`,
  );
}
