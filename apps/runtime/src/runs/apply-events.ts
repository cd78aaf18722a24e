import { changesOf, joinEvent } from '@interlock/history';
import type { AppliedEvent, Run } from '@interlock/interpreter';
import { HistoryReader } from '@interlock/migrations';
import type { EventStore, StoredLink } from '../store/event-store';
import type { StoredPlan } from '../store/plan-store';
import type { RunRow } from '../store/run-row';
import { readOrRefuse } from '../store/unsupported-data';

/** Takes a run's stored events in order, and returns each with the run before and after it. */
export type EventApplier = (link: StoredLink) => AppliedEvent;

/** It begins at the first event, or at the event that follows `known`. */
export function eventApplier(
  { id, sealed }: RunRow,
  plan: StoredPlan,
  known?: Run,
  isPrivate?: boolean,
): EventApplier {
  const reader = new HistoryReader(plan, known, isPrivate);
  const name = `Run ${id}`;
  return (link) => {
    const stored = joinEvent(link);
    // The digest of an approved request could confirm a guess at notes that have been erased.
    const event = sealed && stored.type === 'moved' ? { ...stored, request: undefined } : stored;
    return readOrRefuse(name, () => reader.next(link.format, event, changesOf(link)));
  };
}

/** A whole history, to iterate once. Events are applied on demand, so only one state of the run is in memory. */
export async function readHistory(
  events: EventStore,
  row: RunRow,
  plan: StoredPlan,
  isPrivate?: boolean,
): Promise<Iterable<AppliedEvent>> {
  const links: StoredLink[] = [];
  for await (const page of events.readPages(row)) links.push(...page);
  const apply = eventApplier(row, plan, undefined, isPrivate);
  return (function* () {
    for (const link of links) yield apply(link);
  })();
}
