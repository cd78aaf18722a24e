import { JsonTextSchema } from '@interlock/plan';
import * as z from 'zod';

const Tokens = z.strictObject({ input: z.int(), output: z.int() });

/** The HTTP status, or the number of the gRPC status. */
const Status = z.int().optional();

export const Failure = z.strictObject({
  code: z.string(),
  message: z.string(),
  /** What the other side said, such as a 4xx reply's body, or a script's exit code and output. */
  detail: JsonTextSchema.optional(),
});
export type Failure = z.infer<typeof Failure>;

/** What one attempt came to. The executor reports it; the interpreter decides what follows. */
export const Outcome = z.discriminatedUnion('kind', [
  /** A 2xx or gRPC OK. A reply that is not JSON comes as `{text}`. */
  z.strictObject({ kind: z.literal('replied'), body: JsonTextSchema, status: Status }),
  z.strictObject({
    kind: z.literal('completed'),
    /** The answer, or with `refusal` the model's reason. */
    text: z.string(),
    /** `stop` also stands for a finish with tool calls. */
    finish: z.enum(['stop', 'length', 'content_filter', 'refusal']),
    toolCalls: z.array(z.strictObject({ name: z.string(), arguments: z.string() })).optional(),
    /** Absent when the server gave none: limits then count an estimate. */
    tokens: Tokens.optional(),
  }),
  z.strictObject({
    kind: z.literal('exited'),
    exitCode: z.int(),
    stdout: z.string(),
    stderr: z.string(),
  }),
  z.strictObject({
    kind: z.literal('failed'),
    /**
     * - `not_sent`: it never left, or the other side says that it did not take it up.
     *   Retried whatever its effect.
     * - `refused`: it did not apply and a retry will not help: another 4xx, a missing script.
     * - `interrupted`: it may have applied: a timeout, a 5xx, a broken connection, an abort.
     * - `unusable`: it may have applied and a retry will not help: a redirect, a reply too large.
     */
    how: z.enum(['not_sent', 'refused', 'interrupted', 'unusable']),
    ...Failure.shape,
    status: Status,
    /** The other side asked us to slow down. Such an attempt does not count against `attempts`. */
    throttled: z.boolean().optional(),
    retryAfterMs: z.number().optional(),
  }),
]);
export type Outcome = z.infer<typeof Outcome>;
