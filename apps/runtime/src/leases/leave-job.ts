import { log } from '@interlock/service';
import type { JobAttempt, JobQueue } from '../job-queue';
import type { UnsupportedData } from '../store/unsupported-data';

/** Gives up the job of a run that this release cannot read, so that a later release can fetch it. */
export async function leaveJob(
  queue: JobQueue,
  job: JobAttempt,
  runId: string,
  { message: reason }: UnsupportedData,
): Promise<void> {
  log.warn({ run_id: runId, reason }, 'a run is left to another replica');
  await queue.putBack(job).catch((err: unknown) => {
    log.warn({ err, run_id: runId }, 'a job could not be put back, and is left to expire');
  });
}
