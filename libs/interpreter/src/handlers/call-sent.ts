import { childWorkflow } from '@interlock/plan';
import { giveUp, haltAtLimit } from '../calls/fail-call';
import { closeCalls, updateCall } from '../calls/open-call';
import { record, updateRun } from '../changes/record';
import { violationOf } from '../controls/preconditions';
import type { Price } from '../cost';
import { holdsPrivateData } from '../data/provenance';
import type { Draft } from '../draft';
import type { EventOf, Reservation } from '../events/event';
import { limitsSpending } from '../limits/amounts';
import { limitFailure } from '../limits/failures';
import type { Measure } from '../limits/measures';
import {
  holdsModelCalls,
  noteReservation,
  reservationFor,
  spendingLimit,
} from '../limits/model-calls';
import type { Call } from '../request';
import { holdCall } from '../restore/held-calls';
import { isPostponed, mustHold } from '../restore/restore';
import type { Run } from '../run';
import { type NotApplied, UNCHANGED } from '../refusal';

function readyCall(run: Run, id: number): Call | undefined {
  const call = run.calls.find((open) => open.id === id);
  return call?.status === 'ready' &&
    call.request.kind !== 'child' &&
    !run.parked &&
    !isPostponed(run, call)
    ? call
    : undefined;
}

/** A model call's price is known only now, and other calls may have used the room since it was opened. */
const limitAtSending = (run: Run, { request }: Call, price?: Price): Measure | undefined =>
  request.kind === 'model' ? spendingLimit(run, request, price) : undefined;

const reservationOf = (run: Run, { request }: Call, price?: Price): Reservation | undefined =>
  request.kind === 'model' && limitsSpending(run.limits)
    ? reservationFor(run, request, price)
    : undefined;

/** Time in a queue, as for a service's `rate`, is no part of the retry window. */
const retryUntilOf = ({ retryUntil, notBefore }: Call, at: number): number | undefined =>
  retryUntil && retryUntil + Math.max(0, at - (notBefore ?? at));

/**
 * Controls are checked again just before a call is sent, because a reply that they rely on can
 * expire.
 */
export function isWithheld(draft: Draft, { call: id, price }: EventOf<'call_sent'>): boolean {
  const call = readyCall(draft.run, id);
  if (!call) return false;
  return (limitAtSending(draft.run, call, price) ?? violationOf(draft, call.request)) !== undefined;
}

export function isHeldBack(run: Run, event: EventOf<'call_sent' | 'child_started'>): boolean {
  if (!run.restore) return false;
  const call = run.calls.find(({ id }) => id === event.call);
  const effect = event.type === 'call_sent' ? event.effect : undefined;
  return call !== undefined && mustHold(run, call, effect);
}

function holdBack(draft: Draft, id: number): NotApplied {
  const { run } = draft;
  const call = run.calls.find((open) => open.id === id);
  if (!call || run.parked || !mustHold(run, call, 'write')) return UNCHANGED;
  holdCall(draft, call);
  return undefined;
}

function refuseDuplicate(draft: Draft, id: number): NotApplied {
  const call = draft.run.calls.find((open) => open.id === id);
  if (call?.status !== 'ready' || call.request.kind !== 'child') return UNCHANGED;
  const { route } = call.request;
  // The rule may be that of a later version than the one that is pinned.
  const { unique = 'unique key' } = childWorkflow(draft.plan, route);
  closeCalls(draft, [call]);
  const message = `another run of ${route} has the same ${unique}, so the child was not started`;
  giveUp(draft, call, { code: 'DUPLICATE_RUN', message });
  return undefined;
}

export function applyCallWithheld(draft: Draft, event: EventOf<'call_withheld'>): NotApplied {
  if (event.held) return holdBack(draft, event.call);
  if (event.duplicate) return refuseDuplicate(draft, event.call);
  const call = readyCall(draft.run, event.call);
  const measure = call && limitAtSending(draft.run, call, event.price);
  if (call && measure) {
    noteReservation(draft, reservationOf(draft.run, call, event.price));
    closeCalls(draft, [call]);
    haltAtLimit(draft, call, limitFailure(draft.run, measure));
    return undefined;
  }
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
  const { price, at } = event;
  const reserved = reservationOf(run, call, price);
  if (reserved && holdsModelCalls(run, reserved)) return UNCHANGED;
  const retryUntil = retryUntilOf(call, at);
  updateCall(draft, call, { status: 'sent', effect, price, reserved, retryUntil });
  noteReservation(draft, reserved);
  if (call.purpose === 'task') updateRun(draft, { interrupts: undefined });
  if (call.request.kind === 'model') record(draft, 'used', { modelCalls: 1 });
  if (call.purpose === 'task' && effect !== 'read' && run.step?.approved) {
    updateRun(draft, { approvedWrite: true });
  }
  return undefined;
}
