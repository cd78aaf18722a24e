/** The wait has lasted too long, and the run goes to the state `target`. */
export interface WaitTimeout {
  readonly name: 'wait_timeout';
  readonly at: number;
  readonly target: string;
}

/** The run has reached its route's time limit. */
export interface RunTimeout {
  readonly name: 'run_timeout';
  readonly at: number;
}

/** A timer that belongs to a wait, and ends with it. */
export type WaitTimer = WaitTimeout;

/** A time at which a run must act, although nothing has arrived. */
export type Timer = WaitTimer | RunTimeout;
