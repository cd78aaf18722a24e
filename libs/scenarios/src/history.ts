import { advance, type AppliedEvent, type Run, type RunEvent, start } from '@interlock/interpreter';
import type { Plan } from '@interlock/plan';

/** A past run: the plan that it ran on, and what happened to it. */
export interface History {
  readonly plan: Plan;
  readonly appliedEvents: Iterable<AppliedEvent>;
}

/** What today's interpreter makes of a run's events. Throws at the first that it would not take. */
export function* decideAgain(plan: Plan, events: readonly RunEvent[]): Generator<AppliedEvent> {
  let before: Run | undefined;
  for (const recorded of events) {
    if (recorded.type === 'rebuilt') continue;
    // Once a value is redacted or a memory erased, a request no longer has the digest it had.
    const event = recorded.type === 'moved' ? { ...recorded, request: undefined } : recorded;
    const next = before
      ? advance(plan, before, event)
      : event.type === 'started' && start(plan, event);
    if (!next || next.kind !== 'advanced') throw new Error(`its ${event.type} event does not fit`);
    yield { event, before, after: next.run };
    before = next.run;
  }
}
