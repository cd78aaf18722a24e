import { kindOf, textOf } from '@interlock/json';
import { compileExpression, evaluate, exitsOf, type State, stateOf } from '@interlock/plan';
import { readsPrivate } from '../data/provenance';
import { guardHolds, scopeOf } from '../data/scope';
import type { Draft } from '../draft';
import { StepError } from '../step-error';
import { stopRun } from '../stop';
import { askAgent } from './ask-agent';
import type { Decision, Offer } from './decision';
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

function questionOf(draft: Draft, source: string): Decision['question'] {
  const json = evaluate(source, scopeOf(draft));
  if (kindOf(json) !== 'string') {
    throw new StepError('EXPRESSION_FAILED', `the question \`${source}\` must give text`);
  }
  return { text: textOf(json), private: readsPrivate(draft.run, [source]) || undefined };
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
  const question = state.question === undefined ? undefined : questionOf(draft, state.question);
  const spec = { reason, offers, private: hidden } as const;
  askAgent(draft, question ? { ...spec, reason: 'question', question } : spec, state.wait);
}
