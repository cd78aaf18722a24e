import * as z from 'zod';
import { Text } from '../yaml/fields';

/** An expression, or a mapping or a list of such values. */
export type InputValue = string | InputValue[] | { [name: string]: InputValue };

const InputValue: z.ZodType<InputValue> = z
  .union([
    Text,
    z.array(z.lazy(() => InputValue)),
    z.record(
      z.string(),
      z.lazy(() => InputValue),
    ),
  ])
  .meta({ id: 'InputValue' });

export const Inputs = z
  .record(z.string(), InputValue)
  .describe(
    'Fields, each a CEL expression, or a mapping or a list of them. Write constant text as \'"text"\'.',
  );
export type Inputs = z.infer<typeof Inputs>;

/** The value as one expression. CEL's map and list literals copy a path's text, digits included. */
export function sourceOf(value: InputValue): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(', ')}]`;
  const fields = Object.entries(value).map(
    ([name, field]) => `${JSON.stringify(name)}: ${sourceOf(field)}`,
  );
  return `{${fields.join(', ')}}`;
}
