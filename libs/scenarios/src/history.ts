import { reapply, type Run, type RunEvent } from '@interlock/interpreter';
import type { Plan } from '@interlock/plan';

/** A past run: the plan that it ran on, and its events in order. */
export interface History {
  readonly plan: Plan;
  readonly events: readonly RunEvent[];
}

export interface Moment {
  readonly event: RunEvent;
  /** Absent for the start. */
  readonly before?: Run;
  readonly after: Run;
}

export function* momentsOf({ plan, events }: History): Generator<Moment> {
  let before: Run | undefined;
  for (const recorded of events) {
    // Once a value is redacted or a memory erased, a request no longer has the digest it had.
    const event = recorded.type === 'moved' ? { ...recorded, request: undefined } : recorded;
    const after = reapply(plan, before, event);
    yield { event, before, after };
    before = after;
  }
}
