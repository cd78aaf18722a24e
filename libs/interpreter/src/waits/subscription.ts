interface SignalMatch {
  readonly signal: string;
  readonly key: string;
  /** The key was made from a private value. */
  readonly privateKey?: boolean;
}

export interface Interrupt extends SignalMatch {
  readonly action: 'interrupt';
  readonly target: string;
  /** Where the wait was opened. An interrupt can still be taken just after the run has left it. */
  readonly state: string;
  readonly step: string;
}

/** A signal that a run can take, and what it then does. */
export type Subscription =
  | Interrupt
  /** `receive` ends the wait with the signal's data, and `wake` makes a poll ask at once. */
  | (SignalMatch & { readonly action: 'receive' | 'wake' });
