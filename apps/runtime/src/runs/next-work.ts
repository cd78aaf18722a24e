import { randomUUID } from 'node:crypto';
import { effectsOf, isInFlight, type Run } from '@interlock/interpreter';
import { type JobAssignment, NO_JOB } from '../store/run-row';

/** A run whose next retry is further away than this gives up its lease, and waits as a deferred job. */
const SHORT_WAIT_MS = 5000;

/** When a run next needs a replica. A time is infinite when there is no such work. */
export interface NextWork {
  readonly hasCallInFlight: boolean;
  /** When its next call or child may start. */
  readonly sendAt: number;
  /** When its next timer is due. */
  readonly wakeAt: number;
}

export function nextWorkOf(run: Run): NextWork {
  let sendAt = Infinity;
  let wakeAt = Infinity;
  for (const effect of effectsOf(run)) {
    switch (effect.kind) {
      case 'wake':
        wakeAt = Math.min(wakeAt, effect.at);
        break;
      case 'send':
      case 'start_child':
        sendAt = Math.min(sendAt, effect.call.notBefore ?? 0);
        break;
      // The first concerns a call in flight. The others are done by messages, which have their own jobs.
      case 'abort':
      case 'await_child':
      case 'cancel_child':
        break;
      default:
        effect satisfies never;
    }
  }
  return { hasCallInFlight: run.calls.some(isInFlight), sendAt, wakeAt };
}

export const needsLease = ({ hasCallInFlight, sendAt }: NextWork, now: number): boolean =>
  hasCallInFlight || sendAt <= now + SHORT_WAIT_MS;

/**
 * The job for a run that no replica is to lease: a queued job, a deferred one or none. It is stored
 * in the same commit as the events that need it, so a wake-up cannot be lost.
 */
export function unleasedJob(
  { sendAt, wakeAt }: NextWork,
  now: number,
  current = NO_JOB,
): JobAssignment {
  const due = Math.min(sendAt, wakeAt);
  if (due === Infinity) return NO_JOB;
  const deferredTo = due > now ? due : null;
  const fits = current.job !== null && current.attempt === null && current.wakeAt === deferredTo;
  return fits ? current : { job: randomUUID(), attempt: null, wakeAt: deferredTo };
}
