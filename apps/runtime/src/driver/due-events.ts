// Events that nobody sends: any replica that changes a run adds them first.
import { wakeAt } from '@interlock/interpreter';
import type { PendingCommit } from '../runs/pending-commit';
import type { SignalStore } from '../store/signal-store';
import { mayTakeSignals, offerNextSignal } from './offer-signals';

/** A loop through times that have passed, or through kept signals, goes on in the next commit. */
const MOST_IN_A_COMMIT = 256;

/** Lets this release's rules look at a run that an earlier release has left unfinished. Returns whether it did. */
export const rebuildIfStale = (pending: PendingCommit): boolean =>
  pending.run.stale === true &&
  pending.apply({ type: 'rebuilt', at: pending.at }).kind === 'advanced';

const hasDueTimer = ({ run, at }: PendingCommit): boolean => (wakeAt(run) ?? Infinity) <= at;

export const mayHaveDueEvents = (pending: PendingCommit): boolean =>
  mayTakeSignals(pending) || hasDueTimer(pending);

/** Adds the stored signals that are the run's to take. Resolves to false if some may be left. */
export async function takeSignals(pending: PendingCommit, store: SignalStore): Promise<boolean> {
  for (let count = 0; count < MOST_IN_A_COMMIT; count++) {
    if (!(await offerNextSignal(pending, store))) return true;
    if (pending.isFull) break;
  }
  return false;
}

/**
 * Adds stored signals and due timers, even if their jobs have not been fetched yet. A timer fires only
 * when there is no signal to take. Resolves to false if some may be left.
 */
export async function addDueEvents(pending: PendingCommit, store: SignalStore): Promise<boolean> {
  for (let count = 0; count < MOST_IN_A_COMMIT; count++) {
    if (!(await takeSignals(pending, store))) break;
    if (!hasDueTimer(pending)) return true;
    if (pending.apply({ type: 'timer_fired', at: pending.at }).kind !== 'advanced') return true;
    if (pending.isFull) break;
  }
  return false;
}
