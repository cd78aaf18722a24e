import type { State, Transition } from '@interlock/plan';
import type { WrittenQuestion } from '../documents/waits';
import { expression, type StepContext } from './compilation';
import { compileGate, compileWaitOptions } from './gates';

/** The state that asks the `ask` at the context's place. */
export function compileQuestion(
  written: WrittenQuestion,
  answer: Pick<Transition, 'target' | 'title' | 'private'>,
  context: StepContext,
): Pick<State, 'question' | 'wait' | 'transitions'> {
  const { who, form, question } = written;
  const place = context.place.at('ask');
  const people = Array.isArray(who) ? { roles: who } : who;
  return {
    question: expression(context, question, place.at('question'), ['string']),
    wait: compileWaitOptions(written, context, place),
    transitions: [
      {
        ...answer,
        name: 'answer',
        step: context.name,
        actor: people ? 'human' : 'agent',
        gate: people && compileGate(people, context, place.at('who')),
        argumentsSchema: form,
      },
    ],
  };
}
