import { setTimeout as sleep } from 'node:timers/promises';

/** The work goes on if it is not in time. */
export async function isInTime(work: Promise<void>, ms: number): Promise<boolean> {
  const timer = new AbortController();
  try {
    return await Promise.race([work.then(() => true), sleep(ms, false, timer)]);
  } finally {
    timer.abort();
  }
}
