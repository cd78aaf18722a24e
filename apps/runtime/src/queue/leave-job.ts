import { log } from '@interlock/service';
import type { Database } from '../store/database';
import type { NotUnderstood } from '../store/not-understood';
import type { Claim } from './holdings';
import { JOB_SCHEMA, RUN_QUEUE } from './queues';

// pg-boss counts a fetch as a retry only if the job has `started_on`. A retry would look like a crash.
const PUT_BACK = `
  UPDATE ${JOB_SCHEMA}.job
  SET state = 'retry', started_on = NULL, heartbeat_on = NULL, start_after = now() + interval '3s'
  WHERE name = '${RUN_QUEUE}' AND id = $1 AND retry_count = $2 AND state = 'active'`;

/** Puts a job back as if it had never been fetched. The pause keeps this replica from spinning on it. */
export async function leaveJob(
  db: Database,
  { id, retryCount }: Pick<Claim, 'id' | 'retryCount'>,
  runId: string,
  { message: reason }: NotUnderstood,
): Promise<void> {
  log.warn({ run_id: runId, reason }, 'a run is left to another replica');
  await db.query(PUT_BACK, [id, retryCount]).catch((err: unknown) => {
    log.warn({ err, run_id: runId }, 'a job could not be put back, and is left to expire');
  });
}
