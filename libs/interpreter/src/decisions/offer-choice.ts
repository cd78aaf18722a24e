import { compileExpression, exitsOf, type State, stateOf } from '@interlock/plan';
import { guardHolds } from '../data/scope';
import type { Draft } from '../draft';
import { stopRun } from '../stop';
import { askAgent } from './ask-agent';
import type { Offer } from './decision';
import { audienceOf, bindStageBehind, isApproval, sendsAtOnce } from './mandates';

/** A guard that reads `args` can be judged only when the move is made. */
export function readsArguments(guard: string): boolean {
  const { reads, tests } = compileExpression(guard);
  return [...reads, ...tests].some(([root]) => root === 'args');
}

/** The offer of the way out of the run's state that has this place, unless its guard does not hold. */
export function offersOf(draft: Draft, exit: number): Offer[] {
  const { run, workflow } = draft;
  const transition = exitsOf(stateOf(workflow, run.state))[exit];
  if (!transition || transition.actor === 'deterministic') return [];
  const { name: move, actor, title, guard, gate, argumentsSchema } = transition;
  if (guard !== undefined && !readsArguments(guard) && !guardHolds(draft, guard)) return [];
  const offer = { move, title, argumentsSchema, action: { kind: 'take', exit } } as const;
  if (actor === 'agent') return [offer];
  if (!gate) throw new Error(`the human transition ${move} has no gate`);
  const approves = isApproval(workflow, transition) || undefined;
  return [
    {
      ...offer,
      people: audienceOf(draft, gate),
      approvals: gate.approvals,
      approves,
      sendsAtOnce: sendsAtOnce(workflow, transition) || undefined,
    },
  ];
}

export function offerChoice(draft: Draft, state: State): void {
  bindStageBehind(draft, state);
  const offers = state.transitions.flatMap((_, exit) => offersOf(draft, exit));
  if (offers.length === 0) {
    const message = `no transition out of ${state.name} has a guard that holds`;
    return stopRun(draft, {
      status: 'failed',
      error: { code: 'NO_WAY_ON', message, step: state.name },
    });
  }
  const reason = offers.every(({ people }) => people) ? 'gate' : 'choice';
  const hidden = state.private ?? state.transitions.some((transition) => transition.private);
  askAgent(draft, { reason, offers, private: hidden }, state.wait);
}
