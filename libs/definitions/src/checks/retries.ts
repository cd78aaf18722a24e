import type { WrittenRetry } from '../documents/terms';
import type { Place, Problems } from '../problems';
import { milliseconds } from '../yaml/fields';

/** Refuses a `retry` under `owner` whose keys contradict each other. */
export function checkRetry(
  retry: WrittenRetry | undefined,
  owner: Place,
  problems: Problems,
): void {
  const { backoff, attempts } = retry ?? {};
  if (!retry || backoff === undefined) return;
  const place = owner.at('retry');
  const first = milliseconds(backoff);
  if (retry.max_backoff && milliseconds(retry.max_backoff) < first) {
    const message = `"max_backoff" is shorter than the first wait; write "max_backoff: ${backoff}" or more`;
    problems.error(place.at('max_backoff'), 'INVALID_VALUE', message);
  }
  if (retry.within && milliseconds(retry.within) <= first) {
    const message = `"within" ends before the first wait does; make it longer than ${backoff}, or write "retry: { attempts: 1 }"`;
    problems.error(place.at('within'), 'INVALID_VALUE', message);
  }
  if (first === 0 && attempts === undefined) {
    const message = 'with no wait, a failing call would be sent without pause; add "attempts: 3"';
    problems.error(place.at('backoff'), 'INVALID_VALUE', message);
  }
}
