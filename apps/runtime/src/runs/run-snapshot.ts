import type { Link } from '@interlock/history';
import type { Run } from '@interlock/interpreter';
import type { StoredPlan } from '../store/plan-store';
import type { RunRow } from '../store/run-row';

/** A run as it was after one commit. */
export interface RunSnapshot {
  readonly row: RunRow;
  readonly plan: StoredPlan;
  readonly run: Run;
  /** The size of its history, which bounds what the run holds in memory. */
  readonly bytes: number;
  /** The time of its last event. */
  readonly at: number;
}

export const bytesOf = (links: readonly Link[]): number =>
  links.reduce(
    (sum, { payload = '', changes = '' }) => sum + 200 + payload.length + changes.length,
    0,
  );
