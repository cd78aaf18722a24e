import { InterlockError } from './interlock-error';

/** Whether the same call might succeed later. */
export const isTransient = (error: unknown): error is InterlockError =>
  error instanceof InterlockError && ['UNAVAILABLE', 'OVERLOADED'].includes(error.code);

/** How long to wait after so many failures in a row. Jitter keeps clients from returning together. */
export function backoffMs(error: InterlockError, failures: number): number {
  const growing = Math.min(50 * 2 ** failures, 2000);
  return Math.max(growing, (error.retryAfterSeconds ?? 0) * 1000) * (1 + Math.random() / 2);
}
