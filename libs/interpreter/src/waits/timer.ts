import type { Reminder } from '@interlock/plan';

/** The wait has lasted too long. The run goes to the state `target` or, with none, to an operator. */
export interface WaitTimeout {
  readonly name: 'wait_timeout';
  readonly at: number;
  readonly target?: string;
}

export interface ReminderTimer extends Omit<Reminder, 'afterMs'> {
  readonly name: 'reminder';
  readonly at: number;
}

/** A timer that belongs to a wait, and ends with it. */
export type WaitTimer =
  | WaitTimeout
  | ReminderTimer
  /** The time that a `wait` stage waits for. */
  | { readonly name: 'wait_over'; readonly at: number }
  | { readonly name: 'next_poll'; readonly at: number }
  | { readonly name: 'claim_expiry'; readonly at: number };

/** A time at which a run must act, although nothing has arrived. */
export type Timer =
  | WaitTimer
  /** One of the workflow's `deadlines`, by its place among them. */
  | { readonly name: 'deadline'; readonly at: number; readonly index: number }
  /** The route's time limit. */
  | { readonly name: 'run_timeout'; readonly at: number };

/** Whether the timer ends the run's wait, so that a move or a signal that comes after it is too late. */
export const ENDS_WAIT: Readonly<Record<Timer['name'], boolean>> = {
  wait_timeout: true,
  wait_over: true,
  run_timeout: true,
  reminder: false,
  next_poll: false,
  claim_expiry: false,
  deadline: false,
};
