import { record } from '../changes/record';
import type { Draft } from '../draft';

/** Removes the wait's timer of this name, and sets it again if a time is given. */
export function replaceTimer(draft: Draft, name: 'claim_expiry' | 'next_poll', at?: number): void {
  const others = draft.run.wait?.timers.filter((timer) => timer.name !== name) ?? [];
  record(draft, 'timers', at === undefined ? others : [...others, { name, at }]);
}
