// What can end a wait early: its time limit and its interrupts.
import { JsonNode, kindOf, NULL } from '@interlock/json';
import { evaluate, ExpressionError, type SignalFilter, type WaitOptions } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { validExpression } from '../checks/parse-expression';
import { refuseKeys } from '../documents/keys';
import type { WaitEndings, WrittenFilter } from '../documents/waits';
import type { Place } from '../problems';
import { milliseconds } from '../yaml/fields';
import { expression, type StepContext } from './compilation';

/** An unquoted `2027-01-18` is valid CEL, and gives the number 2008. */
function isConstantButNoTime(source: string): boolean {
  const { reads, tests, calendars } = validExpression(source) ?? {};
  if (!reads || !tests || !calendars || [reads, tests, calendars].flat().length > 0) return false;
  const scope = { goal: new JsonNode(NULL), outputs: new Map() };
  try {
    const value = evaluate(source, scope);
    evaluate('timestamp(goal)', { ...scope, goal: new JsonNode(value) });
    return kindOf(value) !== 'string';
  } catch (error) {
    if (error instanceof ExpressionError) return true;
    throw error;
  }
}

/** Records an expression that must give a timestamp, which is text in JSON. */
export function compileTime(source: string, place: Place, context: StepContext): string {
  if (isConstantButNoTime(source)) {
    const message = `this gives no time; write one such as timestamp('2027-01-18T09:00:00Z') or now + duration('48h')`;
    context.problems.error(place, 'TYPE_MISMATCH', message);
  }
  return expression(context, source, place, ['string']);
}

export function compileFilter(
  { signal, key }: WrittenFilter,
  place: Place,
  context: StepContext,
): SignalFilter {
  context.attachments.addSignal(signal, place.at('signal'));
  return { signal, key: expression(context, key, place.at('key'), ['string', 'number']) };
}

export const isSameFilter = (a: SignalFilter, b: SignalFilter): boolean =>
  a.signal === b.signal && a.key === b.key;

/** `own` is the signal that the wait itself takes. An interrupt would always take it first. */
export function compileInterrupts(
  { interrupt }: WaitEndings,
  place: Place,
  context: StepContext,
  own?: SignalFilter,
): WaitOptions['interrupts'] {
  return interrupt?.map((written, index) => {
    const at = place.at('interrupt', index);
    const others = [...interrupt.slice(0, index), ...(own ? [own] : [])];
    if (others.some((other) => isSameFilter(other, written))) {
      const message = `this wait already takes ${quoted(written.signal)} with that key; remove one of them`;
      context.problems.error(at, 'INVALID_VALUE', message);
    }
    const target = context.target(written.next, at.at('next'));
    return { ...compileFilter(written, at, context), target };
  });
}

/** `fallback` is the written target for a wait with no `on_timeout`. */
export function compileTimeout(
  written: WaitEndings,
  place: Place,
  context: StepContext,
  fallback?: string,
): WaitOptions['timeout'] {
  const { timeout, deadline, on_timeout: next = fallback } = written;
  const inside = { place, problems: context.problems };
  const target = (): string | undefined => next && context.target(next, place.at('on_timeout'));
  if (timeout) {
    refuseKeys(written, ['deadline'], 'cannot stand with "timeout"', inside);
    return { afterMs: milliseconds(timeout), target: target() };
  }
  if (deadline) {
    return { at: compileTime(deadline, place.at('deadline'), context), target: target() };
  }
  refuseKeys(written, ['on_timeout'], 'needs a "timeout" or a "deadline"', inside);
  return undefined;
}
