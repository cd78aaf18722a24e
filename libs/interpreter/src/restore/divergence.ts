// A held run that leaves its way stays held after the lift. In the lost events it may have gone on
// instead, so what it sends next could undo or repeat finished work.
import type { Change } from '../changes/apply-changes';
import { record, updateRun } from '../changes/record';
import type { Decision, Offer } from '../decisions/decision';
import type { Draft } from '../draft';
import { hasEnded, type Run } from '../run';
import { decisionOf } from '../waits/wait';
import { mayHaveLostEvents } from './restore';

const ENDED_WHILE_HELD =
  'this run stopped or took another way during the hold after a restore, and has ended; it may have gone on before the restore';

const CHILD_DIVERGED =
  'the hold was lifted, but this run waits for an operator again, because its child stopped or took another way during the hold';

function markDiverged(draft: Draft): void {
  const { restore } = draft.run;
  if (restore?.held && !restore.diverged) {
    updateRun(draft, { restore: { ...restore, diverged: true } });
  }
}

const isFailure = ([name, data]: Change): boolean =>
  (name === 'trail' && !data.ok) || (name === 'finished' && data.failed === true);

/** A failure counts when it happens. The exit that it leads to may be taken only after the lift. */
function hasFailed({ run, changes }: Draft, before: Run): boolean {
  const decision = decisionOf(run);
  return (
    changes.some(isFailure) ||
    run.halts.some((halt) => !halt.unknown && !before.halts.includes(halt)) ||
    // A cancel or a limit may only open a decision. One with a subject is about an unknown outcome.
    (decision?.failure !== undefined && !decision.subject && decision.id !== before.wait?.id)
  );
}

function hasLeftItsWay(draft: Draft, before: Run): boolean {
  const { run, edges } = draft;
  return (
    (run.stop !== undefined && before.stop === undefined) ||
    edges.some(({ via }) => typeof via === 'string') ||
    run.calls.some(({ id, purpose }) => purpose === 'deadline' && id > before.callLog.size) ||
    hasFailed(draft, before)
  );
}

/** Called after each event. */
export function noteDivergence(draft: Draft, before: Run): void {
  const { run } = draft;
  if (!run.restore?.held) return;
  if (hasLeftItsWay(draft, before)) markDiverged(draft);
  // No held call will bring it to an operator's notice.
  if (run.restore.diverged && hasEnded(run) && !hasEnded(before)) {
    record(draft, 'warned', ENDED_WHILE_HELD);
  }
}

/** A definition may give its rejection any name, so only `approve` is known to lead on. */
export function noteChoice(draft: Draft, { offers }: Decision, { move }: Offer): void {
  if (move !== 'approve' && offers.length > 1) markDiverged(draft);
}

/** The parent goes on from how its child ended, which in the lost events may have been different. */
export function inheritDivergence(draft: Draft): void {
  const { restore } = draft.run;
  if (!restore || !mayHaveLostEvents(draft.run)) return;
  if (!restore.held) record(draft, 'warned', CHILD_DIVERGED);
  updateRun(draft, { restore: { ...restore, held: true, diverged: true } });
}
