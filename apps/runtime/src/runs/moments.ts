import { changesOf, joinEvent } from '@interlock/history';
import type { Moment, Run } from '@interlock/interpreter';
import { HistoryReader } from '@interlock/migrations';
import type { Database } from '../store/database';
import { understanding } from '../store/not-understood';
import type { StoredPlan } from '../store/plans';
import { readPages, type StoredLink } from '../store/read-events';
import type { RunRow } from '../store/run-row';

/** Gives the moment of each link in turn: from the start of a history, or from after `known`. */
export function momentReader(
  { id, sealed }: RunRow,
  plan: StoredPlan,
  known?: Run,
  isPrivate?: boolean,
): (link: StoredLink) => Moment {
  const reader = new HistoryReader(plan, known, isPrivate);
  const name = `Run ${id}`;
  return (link) => {
    const stored = joinEvent(link);
    // The digest of an approved request could confirm a guess at notes that have been erased.
    const event = sealed && stored.type === 'moved' ? { ...stored, request: undefined } : stored;
    return understanding(name, () => reader.next(link.format, event, changesOf(link)));
  };
}

/** A whole history, to go through once. Only its links are held, and not the run at each of them. */
export async function readMoments(
  db: Database,
  row: RunRow,
  plan: StoredPlan,
  isPrivate?: boolean,
): Promise<Iterable<Moment>> {
  const links: StoredLink[] = [];
  for await (const page of readPages(db, row.id, 0, row.revision)) links.push(...page);
  const momentOf = momentReader(row, plan, undefined, isPrivate);
  return (function* () {
    for (const link of links) yield momentOf(link);
  })();
}
