import type { TimelineEntry } from '@interlock/api';
import type { RecordedHistory } from './history';
import type { Job } from './job';
import type { LedgerEntry } from './ledger';

/** Three records of one job: its callers', the ledger's and Interlock's. All are by one machine's clock. */
export interface JobEvidence {
  readonly job: Job;
  readonly ledger: readonly LedgerEntry[];
  readonly history: RecordedHistory;
}

/** In milliseconds since the epoch. With no entry it is NaN, so every comparison is false. */
export const timeOf = (entry?: TimelineEntry): number => Date.parse(entry?.at ?? '');

export const startOf = ({ entries }: RecordedHistory): number => timeOf(entries[0]);

/** The timers that fired for this purpose. A timeout has none. */
export const firedTimers = ({ entries }: RecordedHistory, purpose?: string): TimelineEntry[] =>
  entries.filter((entry) => entry.type === 'timer_fired' && entry.purpose === purpose);
