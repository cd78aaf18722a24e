import { Effect, JsonTextSchema, Limits } from '@interlock/plan';
import * as z from 'zod';
import { Failure, Outcome } from './outcome';

/** Stored beside each event. Events are plain JSON, so `JSON.stringify` is their stored form. */
export const EVENT_FORMAT = 1;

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
    /** From `inheritance` of the parent: what it redacts, and whether its stage is private. */
    secrets: z.array(z.string()).optional(),
    private: z.boolean().optional(),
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
  /** The run keeps crashing its worker. Nothing more is sent until an operator says `retry`. */
  z.strictObject({ type: z.literal('parked'), at, failure: Failure }),
]);
export type RunEvent = z.infer<typeof RunEvent>;

export type EventOf<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;
