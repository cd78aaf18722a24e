import { randomUUID } from 'node:crypto';
import { effectsOf, isInFlight, type Run } from '@interlock/interpreter';
import { type Custody, NO_CUSTODY } from '../store/run-row';

/** A retry further off than this is a deferred job, and holds no memory. */
const SHORT_WAIT_MS = 5000;

/** When a run next needs a replica. A time is infinite when there is no such work. */
export interface Agenda {
  readonly hasCallInFlight: boolean;
  readonly sendAt: number;
  readonly wakeAt: number;
}

export function agendaOf(run: Run): Agenda {
  let sendAt = Infinity;
  let wakeAt = Infinity;
  for (const effect of effectsOf(run)) {
    if (effect.kind === 'wake') wakeAt = effect.at;
    if (effect.kind === 'send' || effect.kind === 'start_child') {
      sendAt = Math.min(sendAt, effect.call.notBefore ?? 0);
    }
  }
  return { hasCallInFlight: run.calls.some(isInFlight), sendAt, wakeAt };
}

export const isBusy = ({ hasCallInFlight, sendAt }: Agenda, now: number): boolean =>
  hasCallInFlight || sendAt <= now + SHORT_WAIT_MS;

/**
 * The custody of a run that no replica is to hold: a queued job, a deferred one or none. It is
 * stored with the events that call for it, so there is no moment at which a wake-up can be lost.
 */
export function unclaimed({ sendAt, wakeAt }: Agenda, now: number, current = NO_CUSTODY): Custody {
  const due = Math.min(sendAt, wakeAt);
  if (due === Infinity) return NO_CUSTODY;
  const deferredTo = due > now ? due : null;
  const fits = current.job !== null && current.attempt === null && current.wakeAt === deferredTo;
  return fits ? current : { job: randomUUID(), attempt: null, wakeAt: deferredTo };
}
