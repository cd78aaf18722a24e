import { Effect, FieldPath, Limits } from '@interlock/plan';
import * as z from 'zod';
import { Price } from '../cost';
import {
  fact,
  type Field,
  label,
  list,
  object,
  oneOf,
  optional,
  secret,
  userJson,
  userText,
} from './field';
import { FAILURE, OUTCOME } from './outcome';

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
  /** A decimal. Absent while no provider with a price has answered. */
  cost: z.string().optional(),
});
export type Usage = z.infer<typeof Usage>;

/** The share of a run's limits that one of its children may use. */
export const Budget = Limits.extend({
  /** Others spend beside the child, so it sends no call that might pass its tokens or its cost. */
  strict: z.boolean().optional(),
});
export type Budget = z.infer<typeof Budget>;

/** What is set aside for a model call until it ends. It is an estimate, so its cost is not exact. */
export const Reservation = z.strictObject({ tokens: z.number(), cost: z.number() });
export type Reservation = z.infer<typeof Reservation>;

export const RaisedLimits = Limits.omit({ timeoutMs: true }).partial();
export type RaisedLimits = z.infer<typeof RaisedLimits>;

export const RestoreCause = z.enum(['copy', 'recovery', 'promotion', 'declared']);
export type RestoreCause = z.infer<typeof RestoreCause>;

const type = <T extends string>(value: T): Field<z.ZodLiteral<T>> => fact(z.literal(value));

/** Milliseconds since the epoch. */
const at = fact(z.number());
const call = fact(z.int());
const id = fact(z.string());
const flag = fact(z.boolean().optional());
/** What the person who caused the event is shown as. Unlike their subject, it can be erased. */
const name = label(z.string().optional());
const names = z.array(z.string()).readonly().optional();

/** A successful call that some control's `after` asks about. */
const EVIDENCE = object({
  /** The route and the capability, with a slash between them. */
  source: label(z.string()),
  at,
  sent: userJson,
  reply: userJson,
  /** Its task has a compensation, so it no longer counts once its run has failed. */
  undoable: flag,
});
export type Evidence = z.infer<typeof EVIDENCE.schema>;

export const EVENT = oneOf('type', [
  object({
    type: type('started'),
    at,
    run: id,
    initiator: id,
    name,
    goal: userJson,
    /** For a schedule's run: see the run's fields of these names. */
    barred: fact(names),
    unattended: flag,
    /** An agent wrote the goal, so an upgrade must not put it in a trusted input. */
    agentGoal: flag,
    session: label(z.string().optional()),
    /** How many `remembered` events follow at once. The first step waits for the last of them. */
    memories: fact(z.int().optional()),
    parent: optional(id),
    /** From the parent's call. The stricter of this and the route's own limits applies. */
    budget: fact(Budget.optional()),
    /** The rest is from `inheritance` of the parent, and is described with the run's fields. */
    secrets: secret(names),
    redactedGoal: label(z.array(FieldPath).optional()),
    private: flag,
    suppliers: label(names),
    watched: label(names),
    parentWrote: flag,
    keyPrefix: optional(id),
    /** When the restore was found whose lost events may have started this child already. */
    restoredAt: fact(z.number().optional()),
  }),
  /** Notes from one earlier run. They have their own event so that erasing that run can remove them. */
  object({
    type: type('remembered'),
    at,
    from: id,
    notes: list(userText),
    suppliers: label(names),
  }),
  /** Committed before the call is sent, so that a replica that takes over knows that it may have been. */
  object({
    type: type('call_sent'),
    at,
    call,
    /** Required for a script, whose effect is in the operator's settings and not in the plan. */
    effect: fact(Effect.optional()),
    /** For a decision: the moves that the model was offered. */
    offered: fact(z.array(z.string()).optional()),
    /** For a model: who is asked. `model` is absent for the provider's own. */
    provider: fact(z.string().optional()),
    model: fact(z.string().optional()),
    /** The provider's price, which is in the operator's settings too. */
    price: fact(Price.optional()),
  }),
  /** Recorded in place of `call_sent` when a control, a limit or a hold forbids the call, which is not sent. */
  object({
    type: type('call_withheld'),
    at,
    call,
    price: fact(Price.optional()),
    /** In place of `child_started`: another run has the child's unique key. */
    duplicate: flag,
    /** The database was restored, so the call or the child waits for an operator. */
    held: flag,
  }),
  object({ type: type('call_ended'), at, call, outcome: OUTCOME }),
  /** The replica that sent the open calls has stopped, so their outcomes are lost. */
  object({ type: type('worker_lost'), at }),
  /** Committed together with the child's own start. */
  object({ type: type('child_started'), at, call, child: id }),
  object({
    type: type('child_ended'),
    at,
    call,
    status: fact(z.enum(['completed', 'rejected', 'failed', 'cancelled'])),
    result: userJson,
    error: optional(FAILURE),
    usage: fact(Usage),
    /** The child's `largestReservation`. */
    reserved: fact(Reservation.optional()),
    wrote: fact(z.boolean()),
    /** The child, or one of its own, made a write that people approved. */
    approvedWrite: fact(z.boolean()),
    lastingWrite: flag,
    /** It left its way during the hold after a restore, and was still held when it ended. */
    diverged: flag,
    /** The result is not masked. These say who may see it, and who entered values in it. */
    secrets: secret(names),
    private: flag,
    suppliers: label(names),
    evidence: optional(list(EVIDENCE)),
  }),
  object({
    type: type('moved'),
    at,
    by: fact(Caller),
    name,
    decision: id,
    move: id,
    arguments: optional(userJson),
    comment: optional(userText),
    /** The digest of the request that the decision showed. If given, it must still be that. */
    request: label(z.string().optional()),
  }),
  object({ type: type('claimed'), at, by: fact(Caller), name, decision: id }),
  object({ type: type('released'), at, by: fact(Caller), name, decision: id }),
  object({ type: type('timer_fired'), at }),
  /** Committed together with marking the stored signal as taken. */
  object({
    type: type('signal_received'),
    at,
    /** Of the stored signal. */
    id,
    signal: id,
    sender: id,
    /** When it was stored. This, and not `at`, decides its race with a timeout. */
    arrivedAt: at,
    key: userText,
    data: userJson,
  }),
  /** Without `by`, it is the parent that cancels. */
  object({ type: type('cancel_requested'), at, by: fact(Caller.optional()), name }),
  /** Without `by`, it is the parent that retries its stage. */
  object({
    type: type('resumed'),
    at,
    by: fact(Caller.optional()),
    name,
    /** From an operator. */
    limits: fact(RaisedLimits.optional()),
    /** From the parent's call. It includes what the child has used so far. */
    budget: fact(Budget.optional()),
  }),
  /**
   * The run goes on under another version of its route. The changes of this event, and of all later
   * ones, are read with the plan `to`.
   */
  object({
    type: type('upgraded'),
    at,
    by: fact(Caller),
    name,
    /** The digests of the two plans. */
    from: id,
    to: id,
    version: fact(z.int()),
    /** The step that had failed begins anew, since the new version does it in another way. */
    redoesStep: flag,
  }),
  /** This release has checked the unsent requests that an earlier release built. */
  object({ type: type('rebuilt'), at }),
  /** The run was stored in a database that has been restored, so later events of it may be lost. */
  object({ type: type('restored'), at, foundAt: at, cause: fact(RestoreCause) }),
  /** An operator has ended the hold that followed the latest restore. */
  object({ type: type('hold_lifted'), at, liftedBy: id, nothingLost: flag }),
  /** The run keeps crashing its worker. Nothing more is sent until an operator says `retry`. */
  object({
    type: type('parked'),
    at,
    /** A fixed message, with no users' data. */
    failure: label(FAILURE.schema),
  }),
]);

export const RunEvent = EVENT.schema;
export type RunEvent = z.infer<typeof RunEvent>;

export type EventOf<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;

export const EVENT_TYPES: ReadonlySet<string> = new Set(EVENT.variants.keys());

/** Whether this field of the event outlives erasure. */
export const isFact = ({ type }: RunEvent, name: string): boolean =>
  EVENT.variants.get(type)?.[name]?.isFact ?? false;
