import * as z from 'zod';
import { Expression, JsonTextSchema } from './terms';

/** When something falls due: `afterMs` after its wait opens, or `at` a timestamp. It has exactly one. */
export const Due = z.strictObject({ afterMs: z.number().optional(), at: Expression.optional() });
export type Due = z.infer<typeof Due>;

/** The signals of one name whose key is the text or the number that `key` gives. */
export const SignalFilter = z.strictObject({ signal: z.string(), key: Expression });
export type SignalFilter = z.infer<typeof SignalFilter>;

/** It keeps the votes that have been given. */
export const Reminder = z.strictObject({
  afterMs: z.number(),
  /** A tool, called as the wait's own `notify` is. */
  notify: z.string().optional(),
  addRoles: z.array(z.string()).optional(),
  /** The moves that gain the roles. Absent for all of the wait's human moves. */
  moves: z.array(z.string()).optional(),
});
export type Reminder = z.infer<typeof Reminder>;

/** What can happen while a run waits, beside what it waits for. */
export const WaitOptions = z.strictObject({
  /** Only a signal or a poll may have no `target`. It then goes to an operator. */
  timeout: z.strictObject({ ...Due.shape, target: z.string().optional() }).optional(),
  /**
   * Tools called as the wait opens. Each gets a stage's body with `run_id`, `decision_id`, `stage`,
   * `roles` and `deadline` added. One that fails leaves a warning, and the wait goes on.
   */
  notify: z.array(z.string()).optional(),
  /** Signals that end the wait and lead to `target`. */
  interrupts: z.array(z.strictObject({ ...SignalFilter.shape, target: z.string() })).optional(),
  reminders: z.array(Reminder).optional(),
});
export type WaitOptions = z.infer<typeof WaitOptions>;

const Endings = WaitOptions.pick({ timeout: true, interrupts: true });

/** A step's wait for the outside world. Its transition has no `approval` and no `set`. */
export const Pause = z.discriminatedUnion('kind', [
  /** The transition has no `work`. Its output is `{until}`, the time that it waited for. */
  z.strictObject({ kind: z.literal('timer'), until: Due, interrupts: Endings.shape.interrupts }),
  /** The transition has no `work`. Its output is the signal's data. */
  z.strictObject({ kind: z.literal('signal'), ...SignalFilter.shape, ...Endings.shape }),
  /** The transition's `work` is one read, repeated until its output makes `until` true. */
  z.strictObject({
    kind: z.literal('poll'),
    until: Expression,
    everyMs: z.number(),
    /** This signal makes it poll at once. */
    wake: SignalFilter.optional(),
    ...Endings.shape,
  }),
]);
export type Pause = z.infer<typeof Pause>;

/** A signal that the workflow can take, as it was defined when the route was published. */
export const Signal = z.strictObject({ id: z.string(), schema: JsonTextSchema.optional() });
export type Signal = z.infer<typeof Signal>;
