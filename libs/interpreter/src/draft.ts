import type { Plan } from '@interlock/plan';
import type { Change } from './changes/apply-changes';
import { type ChangeContext, changeContextOf } from './changes/change-context';
import type { Decision } from './decisions/decision';
import type { RunEvent } from './events/event';
import type { Report } from './report';
import type { Run, TakenExit } from './run';

/**
 * The state of deciding one event. Its run changes only through `record`, so that the history has
 * every change.
 */
export interface Draft extends Omit<ChangeContext, 'run'> {
  readonly plan: Plan;
  readonly run: Run;
  readonly at: number;
  readonly changes: Change[];
  readonly edges: TakenExit[];
  /** What the loop has not acted on yet, oldest first. */
  readonly reports: Report[];
  /** A decision that this event has closed in order to ask it again, with its timers and its added roles. */
  reopened?: Decision;
  /** In a trial: how many of its notes are also in the real run. */
  readonly recordedNotes?: number;
}

export function draftOf(plan: Plan, before: Run | undefined, event: RunEvent): Draft {
  const { workflow, run, closed } = changeContextOf(plan, before, event);
  return { plan, workflow, run, event, closed, at: event.at, changes: [], edges: [], reports: [] };
}

/** A copy on which to see what a move would lead to. Nothing that is recorded on it is kept. */
export const trialOf = (draft: Draft): Draft => ({
  ...draftOf(draft.plan, draft.run, draft.event),
  recordedNotes: draft.run.notes.length,
});

export function report(draft: Draft, what: Report): void {
  draft.reports.push(what);
}
