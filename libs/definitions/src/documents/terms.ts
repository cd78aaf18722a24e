import { schemaProblem } from '@interlock/plan';
import * as z from 'zod';
import { Count, Duration, durationField, Json, Text, textField, valueField } from '../yaml/fields';

/** A document's id. It stands in URLs, logs and metric labels. */
export const Id = textField(
  z
    .string()
    .regex(/^\w[\w.-]{0,127}$/, 'must be up to 128 ASCII letters, digits, "_", "-" and "."'),
);

/**
 * A stage, state or transition. Model servers accept only such names for the moves they are
 * offered.
 */
export const Name = z
  .string()
  .regex(
    /^(?!\d+$)\w[\w-]{0,63}$/,
    'must be up to 64 ASCII letters, digits, "_" and "-", and not only digits',
  );

export const Names = z.array(Text);

/** A stage or a state, `end` or `reject`. */
export const Target = Text;

/** An abbreviation is refused, because `BST` would mean Bangladesh and `EST` has no summer time. */
function isZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return timeZone === 'UTC' || timeZone.includes('/');
  } catch {
    return false;
  }
}

export const Zone = textField(
  z.string().refine(isZone, 'must be UTC or an IANA time zone, such as America/New_York'),
);

export const JsonSchema = Json.superRefine((text, context) => {
  const problem = /^(\{|true|false)/.test(text) ? schemaProblem(text) : 'it must be a mapping';
  if (problem) context.addIssue(`is not a usable JSON Schema: ${problem}`);
}).meta({ type: ['object', 'boolean'] });

/** Node fires a longer timer at once. */
export const CallTimeout = durationField('1ms', '24d');

export const WrittenRetry = z.strictObject({
  attempts: valueField(z.int().min(1).max(100)).optional().describe('Counting the first.'),
  backoff: durationField('0ms', '24d').optional().describe('The first wait. It doubles.'),
  max_backoff: durationField('1ms', '24d').optional().describe('The longest wait.'),
  within: Duration.optional().describe('No attempt begins later than this after the first.'),
});
export type WrittenRetry = z.infer<typeof WrittenRetry>;

export const Redact = z
  .array(Text)
  .describe('Dotted paths of values to keep out of prompts, notes, views and exports.');

export const Description = textField(z.string().nullable())
  .transform((text) => text || undefined)
  .optional();

export const OptionalCount = Count.optional();
