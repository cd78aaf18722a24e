import { compileExpression, holds } from '../../expressions/compile-expression';
import { stateOf } from '../../lookup';
import type { State, Transition } from '../../plan';
import type { Unit } from '../request';
import { prepareUnits, scopeOf } from '../requests/prepare-units';
import type { Draft } from '../run';
import { tryTo } from '../step-error';
import { stopRun } from '../stop';
import type { Offer } from './decision';
import { askAgent } from './model-decision';
import { audienceOf } from './open-decision';

/** A guard that reads `args` can be judged only when the move is made. */
export function readsArguments(guard: string): boolean {
  const { reads, tests } = compileExpression(guard);
  return [...reads, ...tests].some(([root]) => root === 'args');
}

export function offersOf(draft: Draft, transition: Transition): Offer[] {
  const { name: move, actor, title, guard, gate, argumentsSchema } = transition;
  if (actor === 'deterministic') return [];
  if (guard !== undefined && !readsArguments(guard) && !holds(guard, scopeOf(draft.run))) return [];
  const action = { kind: 'take', transition } as const;
  if (actor === 'agent') return [{ move, title, argumentsSchema, action }];
  if (!gate) throw new Error(`the human transition ${move} has no gate`);
  return [
    {
      move,
      title,
      argumentsSchema,
      action,
      people: audienceOf(draft, gate),
      approvals: gate.approvals,
    },
  ];
}

/** The requests that follow a gate's `approve`, if they can be built before its form is filled in. */
function preview(draft: Draft, state: State): Unit[] | undefined {
  const approve = state.transitions.find(({ approvesTarget }) => approvesTarget);
  const { step, work } = (approve && stateOf(draft.workflow, approve.target).transitions[0]) ?? {};
  return step === undefined || !work
    ? undefined
    : tryTo(() => prepareUnits(draft, step, work)).value;
}

export function offerChoice(draft: Draft, state: State): void {
  const offers = state.transitions.flatMap((transition) => offersOf(draft, transition));
  if (offers.length === 0) {
    const message = `no transition out of ${state.name} has a guard that holds`;
    return stopRun(draft, {
      status: 'failed',
      error: { code: 'NO_WAY_ON', message, step: state.name },
    });
  }
  const reason = offers.every(({ people }) => people) ? 'gate' : 'choice';
  const hidden = state.private ?? state.transitions.some((transition) => transition.private);
  askAgent(draft, { reason, offers, requests: preview(draft, state), private: hidden }, state.wait);
}
