// The kinds of value that a key may hold, over what `readYaml` gives.
import { writeJson } from '@interlock/json';
import * as z from 'zod';
import { TypedScalar } from './scalars';

function asTyped(value: unknown): unknown {
  if (value instanceof TypedScalar) return value.typed;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
}

const asMeant = (value: unknown): unknown =>
  value instanceof TypedScalar ? JSON.parse(value.json) : value;

/** Text that fits `schema`. An unquoted `1.10` or `true` is the text that was typed. */
export const textField = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> =>
  z.preprocess(asTyped, schema);

/** A number or a boolean that fits `schema`, however it is spelt. */
export const valueField = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> =>
  z.preprocess(asMeant, schema);

export const Text = textField(z.string().min(1)).meta({ type: ['string', 'number', 'boolean'] });

export const Flag = valueField(z.boolean());

export const Count = valueField(z.int().min(1).max(1_000_000_000));

/** Any value, as JSON text whose numbers keep their digits. */
export const Json = z
  .unknown()
  .refine((value) => value !== undefined)
  .transform(writeJson);

const UNITS: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};
const DURATION = /^(\d{1,12}(?:\.\d{1,3})?) ?(ms|s|m|h|d)$/;

/** The length of a `Duration`. */
export function milliseconds(duration: string): number {
  const [, amount, unit = ''] = DURATION.exec(duration) ?? [];
  return Math.round(Number(amount) * (UNITS[unit] ?? NaN));
}

/** The `Duration` of that length, in the largest unit that divides it. */
export function durationOf(ms: number): string {
  const [unit, length] = Object.entries(UNITS).findLast(([, each]) => ms % each === 0) ?? ['ms', 1];
  return `${ms / length}${unit}`;
}

export const durationField = (least: string, most: string): z.ZodType<string> =>
  textField(
    z
      .string()
      .regex(DURATION, { error: 'must be a duration such as 200ms, 30s, 8h or 2d', abort: true })
      .refine((text) => milliseconds(text) >= milliseconds(least), `must be at least ${least}`)
      .refine((text) => milliseconds(text) <= milliseconds(most), `must be at most ${most}`),
  );

export const Duration = durationField('1ms', '36500d');
