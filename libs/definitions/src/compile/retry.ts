import type { Retry } from '@interlock/plan';
import type { WrittenRetry } from '../documents/terms';
import { milliseconds } from '../yaml/fields';

const BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 15_000;
const WITHIN_MS = 60_000;
const LONGEST_WAIT_MS = milliseconds('1h');

/** The attempts that a written `backoff` has room for, when `attempts` is not written. */
const SCHEDULED_ATTEMPTS = 3;

const lengthOf = (duration: string | undefined): number | undefined =>
  duration === undefined ? undefined : milliseconds(duration);

/** A written `backoff` is a schedule, which no default may cut short. */
export function retryOf(retry: WrittenRetry = {}): Retry {
  const { attempts } = retry;
  const [first, longest] = [lengthOf(retry.backoff), lengthOf(retry.max_backoff)];
  const waits = Array.from({ length: (attempts ?? SCHEDULED_ATTEMPTS) - 1 }, (_, index) =>
    Math.min((first ?? 0) * 2 ** index, longest ?? Math.max(first ?? 0, LONGEST_WAIT_MS)),
  );
  const maxBackoffMs = longest ?? Math.max(MAX_BACKOFF_MS, first ?? 0, ...waits);
  // Twice the waits leaves time for the attempts themselves.
  const schedule = 2 * waits.reduce((sum, wait) => sum + wait, 0);
  return {
    attempts,
    backoffMs: first ?? Math.min(BACKOFF_MS, maxBackoffMs),
    maxBackoffMs,
    withinMs: lengthOf(retry.within) ?? Math.max(WITHIN_MS, schedule),
  };
}
