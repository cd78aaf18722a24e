import { Effect, FieldPath, JsonTextSchema, Limits } from '@interlock/plan';
import * as z from 'zod';
import { Failure, Outcome } from './outcome';

/** Stored beside each event. Events are plain JSON, so `JSON.stringify` is their stored form. */
export const EVENT_FORMAT = 2;

export const Caller = z.strictObject({
  sub: z.string(),
  claims: z.array(z.string()),
  roles: z.array(z.string()),
  human: z.boolean(),
});
export type Caller = z.infer<typeof Caller>;

export const Usage = z.strictObject({
  steps: z.int(),
  modelCalls: z.int(),
  inputTokens: z.int(),
  outputTokens: z.int(),
});
export type Usage = z.infer<typeof Usage>;

/** Milliseconds since the epoch. */
const at = z.number();
const call = z.int();
const names = z.array(z.string()).readonly().optional();

/** A successful call that some control's `after` asks about. */
export const Evidence = z.strictObject({
  /** The route and the capability, with a slash between them. */
  source: z.string(),
  at,
  sent: JsonTextSchema,
  reply: JsonTextSchema,
  /** Its task has a compensation, so it no longer counts once its run has failed. */
  undoable: z.boolean().optional(),
});
export type Evidence = z.infer<typeof Evidence>;

export const RunEvent = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('started'),
    at,
    run: z.string(),
    initiator: z.string(),
    goal: JsonTextSchema,
    session: z.string().optional(),
    /** How many `remembered` events follow at once. The first step waits for the last of them. */
    memories: z.int().optional(),
    parent: z.string().optional(),
    /** From the parent's call. The tighter of this and the route's own limits holds. */
    budget: Limits.optional(),
    /** The rest is from `inheritance` of the parent, and is described with the run's fields. */
    secrets: names,
    redactedGoal: z.array(FieldPath).optional(),
    private: z.boolean().optional(),
    suppliers: names,
    watched: names,
  }),
  /** Notes from one earlier run. They stand apart so that erasing that run can blank them. */
  z.strictObject({
    type: z.literal('remembered'),
    at,
    from: z.string(),
    notes: z.array(z.string()),
  }),
  /** Committed before the call leaves, so that whoever takes over knows that it may have. */
  z.strictObject({
    type: z.literal('call_sent'),
    at,
    call,
    /** Required for a script, whose effect is in the operator's settings and not in the plan. */
    effect: Effect.optional(),
    /** For a decision: the moves that the model was offered. */
    offered: z.array(z.string()).optional(),
  }),
  /** Recorded in place of `call_sent` when a control no longer holds. The call does not leave. */
  z.strictObject({ type: z.literal('call_withheld'), at, call }),
  z.strictObject({ type: z.literal('call_ended'), at, call, outcome: Outcome }),
  /** The replica that sent the open calls is gone, and their outcomes with it. */
  z.strictObject({ type: z.literal('worker_lost'), at }),
  /** Committed together with the child's own start. */
  z.strictObject({ type: z.literal('child_started'), at, call, child: z.string() }),
  z.strictObject({
    type: z.literal('child_ended'),
    at,
    call,
    status: z.enum(['completed', 'rejected', 'failed', 'cancelled']),
    result: JsonTextSchema,
    error: Failure.optional(),
    usage: Usage,
    wrote: z.boolean(),
    /** The child, or one of its own, made a write that people approved. */
    approvedWrite: z.boolean(),
    lastingWrite: z.boolean().optional(),
    /** The result is not masked. These say who may see it, and who had a hand in it. */
    secrets: names,
    private: z.boolean().optional(),
    suppliers: names,
    evidence: z.array(Evidence).optional(),
  }),
  z.strictObject({
    type: z.literal('moved'),
    at,
    by: Caller,
    decision: z.string(),
    move: z.string(),
    arguments: JsonTextSchema.optional(),
    comment: z.string().optional(),
    /** The digest of the request that the decision showed. If given, it must still be that. */
    request: z.string().optional(),
  }),
  z.strictObject({ type: z.literal('timer_fired'), at }),
  /** Without `by`, the parent's cancel. */
  z.strictObject({ type: z.literal('cancel_requested'), at, by: Caller.optional() }),
  /** Without `by`, the parent's retry of its stage. */
  z.strictObject({ type: z.literal('resumed'), at, by: Caller.optional() }),
  /** Today's rules looked at the unsent requests of a run that an earlier release had left. */
  z.strictObject({ type: z.literal('rebuilt'), at }),
  /** The run keeps crashing its worker. Nothing more is sent until an operator says `retry`. */
  z.strictObject({ type: z.literal('parked'), at, failure: Failure }),
]);
export type RunEvent = z.infer<typeof RunEvent>;

export type EventOf<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;
