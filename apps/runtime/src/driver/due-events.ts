// Events that nobody sends: any replica that changes a run adds them first. Each returns whether it added one.
import { wakeAt } from '@interlock/interpreter';
import type { PendingCommit } from '../runs/pending-commit';

/** Lets this release's rules look at a run that an earlier release has left unfinished. */
export const rebuildIfStale = (pending: PendingCommit): boolean =>
  pending.run.stale === true &&
  pending.apply({ type: 'rebuilt', at: pending.at }).kind === 'advanced';

/** A timer fires as soon as it is due, even if its job has not been fetched yet. */
export function fireDueTimer(pending: PendingCommit): boolean {
  const isDue = (wakeAt(pending.run) ?? Infinity) <= pending.at;
  return isDue && pending.apply({ type: 'timer_fired', at: pending.at }).kind === 'advanced';
}
