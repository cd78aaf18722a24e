import { giveUp } from '../calls/fail-call';
import { closeCalls, updateCall } from '../calls/open-call';
import { record, updateRun } from '../changes/record';
import { violationOf } from '../controls/preconditions';
import { holdsPrivateData } from '../data/provenance';
import type { Draft } from '../draft';
import type { EventOf } from '../events/event';
import type { Call } from '../request';
import type { Run } from '../run';
import { type NotApplied, UNCHANGED } from '../refusal';

function readyCall(run: Run, id: number): Call | undefined {
  const call = run.calls.find((open) => open.id === id);
  return call?.status === 'ready' && call.request.kind !== 'child' && !run.parked
    ? call
    : undefined;
}

/**
 * Controls are checked again just before a call is sent, because a reply that they rely on can
 * expire.
 */
export function isWithheld(draft: Draft, { call: id }: EventOf<'call_sent'>): boolean {
  const call = readyCall(draft.run, id);
  return call !== undefined && violationOf(draft, call.request) !== undefined;
}

export function applyCallWithheld(draft: Draft, event: EventOf<'call_withheld'>): NotApplied {
  const call = readyCall(draft.run, event.call);
  const violation = call && violationOf(draft, call.request);
  if (!call || !violation) return UNCHANGED;
  closeCalls(draft, [call]);
  giveUp(draft, { ...call, private: call.private || holdsPrivateData(draft.run) }, violation);
  return undefined;
}

export function applyCallSent(draft: Draft, event: EventOf<'call_sent'>): NotApplied {
  const { run } = draft;
  const call = readyCall(run, event.call);
  if (!call) return UNCHANGED;
  const effect = (call.request.kind === 'script' ? event.effect : undefined) ?? call.effect;
  updateCall(draft, call, { status: 'sent', effect });
  if (call.purpose === 'task') updateRun(draft, { interrupts: undefined });
  if (call.request.kind === 'model') record(draft, 'used', { modelCalls: 1 });
  if (call.purpose === 'task' && effect !== 'read' && run.step?.approved) {
    updateRun(draft, { approvedWrite: true });
  }
  return undefined;
}
