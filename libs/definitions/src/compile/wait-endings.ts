// What can end a wait early: its time limit and its interrupts.
import type { SignalFilter, WaitOptions } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { refuseKeys } from '../documents/keys';
import type { WaitEndings, WrittenFilter } from '../documents/waits';
import type { Place } from '../problems';
import { milliseconds } from '../yaml/fields';
import { expression, type StepContext } from './compilation';

/** A timestamp is text in JSON. */
export const TIMESTAMP = ['string'];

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
    return { at: expression(context, deadline, place.at('deadline'), TIMESTAMP), target: target() };
  }
  refuseKeys(written, ['on_timeout'], 'needs a "timeout" or a "deadline"', inside);
  return undefined;
}
