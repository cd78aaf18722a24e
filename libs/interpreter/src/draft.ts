import type { Plan } from '@interlock/plan';
import type { Change } from './changes/apply-changes';
import { type Folding, foldingOf } from './changes/folding';
import type { RunEvent } from './events/event';
import type { Report } from './report';
import type { Edge, Run } from './run';

/** One event being decided. Its run changes only through `record`, so history holds all that happened. */
export interface Draft extends Omit<Folding, 'run'> {
  readonly plan: Plan;
  readonly run: Run;
  readonly at: number;
  readonly changes: Change[];
  readonly edges: Edge[];
  /** What the loop has not acted on yet, oldest first. */
  readonly reports: Report[];
  /** In a trial: how many of its notes the real run has too. */
  readonly recordedNotes?: number;
}

export function draftOf(plan: Plan, before: Run | undefined, event: RunEvent): Draft {
  const { workflow, run, closed } = foldingOf(plan, before, event);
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
