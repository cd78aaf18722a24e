export interface Refusal {
  readonly kind: 'refused';
  readonly code:
    | 'NOT_FOUND'
    | 'FORBIDDEN'
    | 'ACTOR_MISMATCH'
    | 'DECISION_CLOSED'
    | 'INVALID_GOAL'
    | 'INVALID_MOVE'
    | 'INVALID_ARGUMENTS';
  readonly message: string;
}

export const refuse = (code: Refusal['code'], message: string): Refusal => ({
  kind: 'refused',
  code,
  message,
});

/** The event repeats one that was applied, or comes too late to matter. It must not be recorded. */
export const UNCHANGED = { kind: 'unchanged' } as const;

/** What a handler returns: nothing if it applied the event. */
export type Objection = Refusal | typeof UNCHANGED | undefined;
