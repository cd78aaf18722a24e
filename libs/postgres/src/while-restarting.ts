import pRetry from 'p-retry';
import { FsyncIsOff, isOutage } from './outage';

const PATIENCE_MS = 30_000;

export const mayPass = (error: unknown): boolean =>
  isOutage(error) && !(error instanceof FsyncIsOff);

/** For the work of a service's start, which would otherwise end the process if Postgres restarted just then. */
export const whilePostgresRestarts = <T>(
  work: () => Promise<T>,
  maxRetryTime = PATIENCE_MS,
): Promise<T> =>
  pRetry(work, {
    retries: Infinity,
    minTimeout: 100,
    maxTimeout: 500,
    maxRetryTime,
    shouldRetry: ({ error }) => mayPass(error),
  });
