import * as z from 'zod';
import { Expression, Inputs, JsonTextSchema } from './terms';
import { Pause, WaitOptions } from './wait';
import { Work } from './work';

/** Who may make a human move. */
export const Gate = z.strictObject({
  /** Any one of these. The default gate has `approver`. */
  roles: z.array(z.string()).min(1),
  /** All of these. The default gate has the route's claims; a gate with its own roles has none. */
  claims: z.array(z.string()),
  approvals: z.int().min(1),
  allowInitiator: z.boolean(),
  /** Gives a subject or a list of subjects. */
  exclude: Expression.optional(),
});
export type Gate = z.infer<typeof Gate>;

/** A wait, with the moves `approve` and `reject`, between building a request and sending it. */
export const Approval = z.strictObject({
  ...WaitOptions.shape,
  gate: Gate,
  onReject: z.string(),
  /** The arguments of `approve` must fit `schema`, and become `outputs.<output>`. */
  form: z.strictObject({ schema: JsonTextSchema, output: z.string() }).optional(),
});
export type Approval = z.infer<typeof Approval>;

export const Actor = z.enum(['deterministic', 'agent', 'human']);
export type Actor = z.infer<typeof Actor>;

export const Transition = z.strictObject({
  /** The move's name: `approve` or `reject` at a human gate, and otherwise the same as `step`. */
  name: z.string(),
  /** The stage or written transition. It names the chain entry and, with no `work`, the output. */
  step: z.string(),
  actor: Actor,
  target: z.string(),
  title: z.string().optional(),
  /**
   * Added by the compiler (a branch case, a query, the edge to `respond`). It has no chain entry,
   * and is not counted as a step.
   */
  silent: z.boolean().optional(),
  guard: Expression.optional(),
  /** Taken only when the state's `switch` has exactly this text. */
  when: z.string().optional(),
  /** Taken only while no public classify or synthesis task has finished: the added `respond`. */
  unlessAnswered: z.boolean().optional(),
  /** With no `work`, a move's arguments are its output. A move without a schema takes none. */
  argumentsSchema: JsonTextSchema.optional(),
  /** Required when the actor is `human`. A human gate's `reject` has `approvals: 1`. */
  gate: Gate.optional(),
  /**
   * This human move has no work of its own, and its gate is the gate of the call that the target
   * state makes next. The move approves that call if people saw its exact request. Whenever the
   * call must be approved again, it waits under this gate.
   */
  approvesTarget: z.boolean().optional(),
  approval: Approval.optional(),
  work: Work.optional(),
  pause: Pause.optional(),
  /** These values, as one object, are its output. It has no `work`, and leaves no note. */
  set: Inputs.optional(),
  /** Hides the comments, failure and (with no `work`) output. Tasks have their own flag. */
  private: z.boolean().optional(),
});
export type Transition = z.infer<typeof Transition>;

/** What an `on_failure` can say. */
export const FailureRoute = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('fail') }),
  /** Waits for an operator to `retry` or `abandon`. */
  z.strictObject({ kind: z.literal('escalate') }),
  /** Also catches a rejected child, which otherwise rejects this run. */
  z.strictObject({ kind: z.literal('goto'), target: z.string() }),
]);
export type FailureRoute = z.infer<typeof FailureRoute>;

export const OnFailure = z.discriminatedUnion('kind', [
  ...FailureRoute.options,
  /** A stage with no `on_failure`. It fails the run, but a model stage after a write waits. */
  z.strictObject({ kind: z.literal('unstated') }),
  /** A state machine's: waits for the agent, with `retry`, `escalate` and these moves. */
  z.strictObject({ kind: z.literal('ask'), moves: z.array(Transition) }),
]);
export type OnFailure = z.infer<typeof OnFailure>;

export const Ending = z.strictObject({
  status: z.enum(['completed', 'rejected', 'failed']),
  /** Without it: the last synthesis answer, else the last classify answer, else null. */
  result: Expression.optional(),
});
export type Ending = z.infer<typeof Ending>;

export const State = z.strictObject({
  id: z.string(),
  /** The stage or state that the designer wrote. Views, and failures of no transition, use it. */
  name: z.string(),
  goal: z.string().optional(),
  guidance: z.string().optional(),
  /** A branch's value. With no transition for it, the step fails with `BRANCH_UNMATCHED`. */
  switch: Expression.optional(),
  /** The first deterministic one that holds is taken. If none does, the others are offered. */
  transitions: z.array(Transition),
  wait: WaitOptions.optional(),
  /**
   * The text of an `ask`. The state has one transition, `answer`, for the initiator (`agent`) or for
   * people (`human`). It has no work and is never an approval.
   */
  question: Expression.optional(),
  /**
   * The state is one of the workflow's `deadlines`, and no run ever enters it. It has one transition,
   * whose `target` is unused and whose work is one tool. That tool is called once, between two steps or
   * during a wait, when `at` has come and unless `unless` is then true. `at` is evaluated at the start.
   */
  deadline: z.strictObject({ at: Expression, unless: Expression.optional() }).optional(),
  /** By error code. They come before `onFailure`. */
  failureCases: z.array(z.strictObject({ code: z.string(), route: FailureRoute })).optional(),
  onFailure: OnFailure,
  /** Hides this state's failures, whose messages may quote a private output. */
  private: z.boolean().optional(),
  ending: Ending.optional(),
});
export type State = z.infer<typeof State>;
