// A restored database has forgotten what a run did after the backup, but the services have not.
import { childCanWrite, type Effect } from '@interlock/plan';
import type { Draft } from '../draft';
import type { Halt } from '../failure';
import type { Call } from '../request';
import type { Run } from '../run';

export const HELD_AFTER_RESTORE = 'HELD_AFTER_RESTORE';

/** Whether the call waits for an operator. `scriptEffect` is from the settings. */
export function mustHold({ restore }: Run, call: Call, scriptEffect?: Effect): boolean {
  if (!restore?.held || call.status !== 'ready' || call.released === restore.foundAt) return false;
  // A child that exists is only resumed, and holds its own writes.
  if (call.purpose === 'reconcile' || call.purpose === 'notify' || call.child) return false;
  return ((call.request.kind === 'script' ? scriptEffect : undefined) ?? call.effect) !== 'read';
}

/** A notice stays open and unsent until the lift, so that it does not block the gate that it is about. */
export const isPostponed = ({ restore }: Run, { purpose, effect }: Call): boolean =>
  restore !== undefined && !restore.lifted && purpose === 'notify' && effect !== 'read';

export const isHeld = ({ unknown, failure }: Halt): boolean =>
  unknown && failure.code === HELD_AFTER_RESTORE;

/** The run's step is held before its call, so the interrupts of its approval may yet win. */
export const hasHeldTask = ({ restore, halts }: Run): boolean =>
  restore !== undefined && halts.some((halt) => isHeld(halt) && halt.call.purpose === 'task');

export const mayHaveLostEvents = ({ restore }: Run): boolean =>
  restore !== undefined && (restore.held || restore.doubted === true);

/** Whether the same work may have been done in the events that a restore lost. */
export function mayPredateRestore({ run, plan }: Draft, { request, effect, child }: Call): boolean {
  const { restore } = run;
  if (!restore || !mayHaveLostEvents(run)) return false;
  if (request.kind !== 'child') return effect !== 'read';
  const isRestored = run.children.take(restore.children).some((each) => each.run === child);
  return !isRestored && !run.stop && childCanWrite(plan, request.route);
}

/** The call as it would be if there had been no restore. */
export const withoutRestoreDoubt = (call: Call): Call =>
  call.restoreDoubt ? { ...call, doubtful: undefined } : call;
