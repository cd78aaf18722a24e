import { NULL, textOf } from '@interlock/json';
import { evaluate, holds } from '../../expressions/compile-expression';
import { stateOf } from '../../lookup';
import type { Ending, State, Transition } from '../../plan';
import { offerChoice } from '../decisions/offer-choice';
import { isOutOfSteps, stepLimit } from '../limits';
import { scopeOf } from '../requests/prepare-units';
import type { Draft } from '../run';
import { StepError, tryTo } from '../step-error';
import { stopAtLimit, stopRun } from '../stop';
import { beginStep } from './begin-step';
import { failStep } from './fail-step';

function wayOn({ run }: Draft, state: State): Transition | undefined {
  const scope = scopeOf(run);
  const value = state.switch === undefined ? undefined : textOf(evaluate(state.switch, scope));
  const way = state.transitions.find(
    ({ actor, when, unlessAnswered, guard }) =>
      actor === 'deterministic' &&
      (when === undefined || when === value) &&
      !(unlessAnswered && run.answer) &&
      (guard === undefined || holds(guard, scope)),
  );
  if (way || value === undefined) return way;
  const shown = value.length > 200 ? 'a long value' : JSON.stringify(value);
  throw new StepError(
    'BRANCH_UNMATCHED',
    `the branch after ${state.name} has no case for ${shown}`,
  );
}

function end(draft: Draft, state: State, { status, result }: Ending): void {
  const { run } = draft;
  if (result !== undefined) run.result = evaluate(result, scopeOf(run));
  if (status === 'completed') {
    run.result ??= run.answer?.json ?? NULL;
    run.status = status;
  } else if (status === 'rejected') stopRun(draft, { status, rejection: run.arrival });
  else {
    const message = `${run.arrival.stage} led to the state ${state.name}, which fails the run`;
    const error = { code: 'ENDED_AS_FAILED', message, step: run.arrival.stage };
    stopRun(draft, { status, error, final: 'it reached a terminal state' });
  }
}

/** Takes the first deterministic transition that holds, or else asks whoever decides here. */
export function enterState(draft: Draft): void {
  const { run, workflow } = draft;
  const state = stateOf(workflow, run.state);
  const { failure } = tryTo(() => {
    if (state.ending) return end(draft, state, state.ending);
    const way = wayOn(draft, state);
    if (way) return beginStep(draft, way);
    if (isOutOfSteps(run)) return stopAtLimit(draft, stepLimit(run));
    offerChoice(draft, state);
  });
  if (!failure) return;
  // A branch may read any earlier output, and its message quotes the value.
  const hidden = run.private || state.private || run.privateOutputs.size > 0;
  failStep(draft, { ...failure, step: state.name, private: hidden });
}
