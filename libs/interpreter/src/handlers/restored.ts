import { record, updateRun } from '../changes/record';
import type { Draft } from '../draft';
import type { EventOf } from '../events/event';
import { type NotApplied, UNCHANGED } from '../refusal';
import { hasEnded } from '../run';

const STILL_HELD =
  'the hold was lifted, but this run still waits for an operator, because it stopped or took another way during the hold';

/** A child that may be starting for the second time is not held, but treats a failed write as its parent does. */
export function inheritRestore(draft: Draft, { restoredAt }: EventOf<'started'>): void {
  if (restoredAt === undefined) return;
  const restore = { foundAt: restoredAt, held: false, lifted: true, doubted: true, children: 0 };
  updateRun(draft, { restore });
}

export function applyRestored(draft: Draft, { foundAt }: EventOf<'restored'>): NotApplied {
  const { run } = draft;
  const earlier = run.restore;
  if (hasEnded(run) || (earlier && earlier.foundAt >= foundAt)) return UNCHANGED;
  const restore = {
    foundAt,
    held: true,
    doubted: earlier?.doubted,
    diverged: (earlier?.held && earlier.diverged) || undefined,
    children: earlier?.children ?? run.children.size,
  };
  updateRun(draft, { restore });
  return undefined;
}

export function applyHoldLifted(draft: Draft, { nothingLost }: EventOf<'hold_lifted'>): NotApplied {
  const { run } = draft;
  const { restore } = run;
  if (hasEnded(run) || !restore || restore.lifted) return UNCHANGED;
  const doubted = restore.doubted === true || !nothingLost;
  const held = doubted && restore.diverged === true;
  updateRun(draft, { restore: { ...restore, held, lifted: true, doubted } });
  if (held) record(draft, 'warned', STILL_HELD);
  return undefined;
}
