export interface Refusal {
  readonly kind: 'refused';
  readonly code:
    | 'NOT_FOUND'
    | 'FORBIDDEN'
    | 'ACTOR_MISMATCH'
    | 'DECISION_CLOSED'
    | 'CLAIMED'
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

/** Why a handler did not apply its event. It is undefined if the handler did. */
export type NotApplied = Refusal | typeof UNCHANGED | undefined;
