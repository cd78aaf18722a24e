import { record, updateRun } from '../changes/record';
import type { Draft } from '../draft';
import type { EventOf } from '../events/event';
import { type NotApplied, UNCHANGED } from '../refusal';
import { mayHaveLostEvents } from '../restore/restore';
import { hasEnded, type Run } from '../run';

const STILL_HELD =
  'the hold was lifted, but this run still waits for an operator, because it stopped or took another way during the hold';

const ENDED_WHILE_HELD =
  'this run stopped or took another way during the hold after a restore, and has ended; it may have gone on before the restore';

const CHILD_DIVERGED =
  'the hold was lifted, but this run waits for an operator again, because its child stopped or took another way during the hold';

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

/** Notes that this event has taken a held run off the way that its lost events may have gone. */
export function noteDivergence(draft: Draft, before: Run): void {
  const { run, edges } = draft;
  const { restore } = run;
  if (!restore?.held) return;
  const diverged =
    restore.diverged === true ||
    (run.stop !== undefined && before.stop === undefined) ||
    edges.some(({ via }) => typeof via === 'string') ||
    run.calls.some(({ id, purpose }) => purpose === 'deadline' && id > before.callLog.size);
  if (!diverged) return;
  if (!restore.diverged) updateRun(draft, { restore: { ...restore, diverged } });
  // No held call will bring it to an operator's notice.
  if (hasEnded(run) && !hasEnded(before)) record(draft, 'warned', ENDED_WHILE_HELD);
}

/** The parent goes on from how its child ended, which in the lost events may have been different. */
export function inheritDivergence(draft: Draft): void {
  const { restore } = draft.run;
  if (!restore || !mayHaveLostEvents(draft.run)) return;
  if (!restore.held) record(draft, 'warned', CHILD_DIVERGED);
  updateRun(draft, { restore: { ...restore, held: true, diverged: true } });
}
