import type { JsonText } from '@interlock/json';
import * as z from 'zod';

export const JsonTextSchema = z.custom<JsonText>((value) => typeof value === 'string');

/** CEL source over the variables of a `Scope`. */
export const Expression = z.string();

/** Field names with their expressions, as pairs so that the written order survives storage. */
export const Inputs = z.array(z.tuple([z.string(), Expression]));
export type Inputs = z.infer<typeof Inputs>;

/** Field names from a value's root. `*` stands for any field; arrays are entered without a name. */
export const FieldPath = z.array(z.string());
export type FieldPath = z.infer<typeof FieldPath>;

export const Effect = z.enum(['read', 'idempotent', 'write']);
export type Effect = z.infer<typeof Effect>;

export const Retry = z.strictObject({
  /** Counts the first attempt, and none that was throttled. Without it, only `withinMs` ends them. */
  attempts: z.int().min(1).optional(),
  /** The first wait. It doubles after each attempt, up to `maxBackoffMs`. */
  backoffMs: z.number(),
  maxBackoffMs: z.number(),
  /** No attempt begins later than this after the first one failed. */
  withinMs: z.number(),
});
export type Retry = z.infer<typeof Retry>;
