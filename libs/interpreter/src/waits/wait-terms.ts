// Evaluates what a plan says about a wait, at the moment that the wait opens.
import { JsonNode, type JsonText, kindOf, textOf } from '@interlock/json';
import { type Due, evaluate, type SignalFilter, type WaitOptions } from '@interlock/plan';
import { argumentsProvenance } from '../data/arguments';
import { readsPrivate } from '../data/provenance';
import { refuseMasks, scopeOf } from '../data/scope';
import type { Draft } from '../draft';
import type { Run } from '../run';
import { StepError, tryTo } from '../step-error';
import type { Interrupt, Subscription } from './subscription';
import type { ReminderTimer } from './timer';

/** The longest key that a signal can have, in characters. */
export const MAX_KEY_LENGTH = 256;

function valueOf(draft: Draft, source: string): JsonText {
  const { run } = draft;
  refuseMasks(run, source);
  return evaluate(source, scopeOf(draft, run.step?.args));
}

/** In milliseconds since the epoch. */
export function timeOf(draft: Draft, source: string): number {
  const json = valueOf(draft, source);
  const scope = { goal: new JsonNode(json), outputs: new Map() };
  const { value } =
    kindOf(json) === 'string' ? tryTo(() => evaluate('timestamp(goal)', scope)) : {};
  if (value) return Date.parse(textOf(value));
  const advice = 'a timestamp, or text such as "2027-01-18T09:00:00Z"';
  throw new StepError('EXPRESSION_FAILED', `\`${source}\` must give ${advice}`);
}

export const dueTime = (draft: Draft, { afterMs = 0, at }: Due, from: number): number =>
  at === undefined ? from + afterMs : timeOf(draft, at);

export function matchOf(
  draft: Draft,
  { signal, key: source }: SignalFilter,
): Omit<Subscription, 'action'> {
  const json = valueOf(draft, source);
  const key = ['string', 'number'].includes(kindOf(json)) ? textOf(json) : '';
  if (key === '' || key.length > MAX_KEY_LENGTH || /[\p{Cc}\p{Cs}]/u.test(key)) {
    const advice = `a number, or 1 to ${MAX_KEY_LENGTH} characters of text with no control character`;
    throw new StepError('EXPRESSION_FAILED', `the key \`${source}\` must give ${advice}`);
  }
  const { run } = draft;
  const isPrivate =
    readsPrivate(run, [source]) || argumentsProvenance(run, stepNameOf(run)).private === true;
  return { signal, key, privateKey: isPrivate || undefined };
}

const stepNameOf = ({ step, stateName }: Run): string => step?.transition.step ?? stateName;

export const interruptsOf = (
  draft: Draft,
  { interrupts = [] }: Pick<WaitOptions, 'interrupts'>,
): Interrupt[] =>
  interrupts.map((interrupt) => ({
    ...matchOf(draft, interrupt),
    action: 'interrupt',
    target: interrupt.target,
    state: draft.run.state,
    step: stepNameOf(draft.run),
  }));

export const remindersOf = ({ at }: Draft, { reminders = [] }: WaitOptions): ReminderTimer[] =>
  reminders.map(({ afterMs, ...reminder }) => ({
    name: 'reminder',
    at: at + afterMs,
    ...reminder,
  }));

export const isPrivateTime = ({ run }: Draft, due?: Due): true | undefined =>
  (due?.at !== undefined && readsPrivate(run, [due.at])) || undefined;
