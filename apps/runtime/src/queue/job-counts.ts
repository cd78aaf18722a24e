// Cheap looks at pg-boss's tables, so that an idle replica asks it for no fetch and no supervision.
import type { Backlog } from '@interlock/service';
import type { Database } from '../store/database';
import { CALLBACK_QUEUE, JOB_SCHEMA, RUN_QUEUE, TIMER_QUEUE } from './queues';

const QUEUES = [RUN_QUEUE, TIMER_QUEUE, CALLBACK_QUEUE];

const jobsIn = (queue: string, state: string): string =>
  `FROM ${JOB_SCHEMA}.job WHERE name = '${queue}' AND state = '${state}' AND NOT blocked`;

const QUEUED = `FROM ${JOB_SCHEMA}.job WHERE name = '${RUN_QUEUE}' AND state < 'active' AND NOT blocked`;

// Ordered, so that the index is entered at the earliest job and the later ones are never read.
const isDue = (queue: string, state: string): string =>
  `(SELECT start_after ${jobsIn(queue, state)} ORDER BY start_after LIMIT 1) <= now()`;

const DUE = `SELECT ${QUEUES.map(
  (queue) => `${isDue(queue, 'created')} OR ${isDue(queue, 'retry')} AS ${queue}`,
).join()}`;

const isAbandoned = (queue: string): string => `
  EXISTS (SELECT ${jobsIn(queue, 'active')} AND now() > least(
    heartbeat_on + heartbeat_seconds * interval '1s', started_on + expire_seconds * interval '1s'))`;

const HEALTH = `
  SELECT json_build_object(${QUEUES.map((queue) => `'${queue}', ${isAbandoned(queue)}`).join()})
      AS abandoned,
    (SELECT json_agg(json_build_array(group_id, runs)) FROM (
      SELECT group_id, count(*) AS runs ${QUEUED} AND group_id IS NOT NULL GROUP BY group_id
    ) routes) AS queued`;

const BACKLOG = `
  SELECT count(*)::int AS "queuedRuns",
    coalesce(extract(epoch FROM now() - min(start_after)), 0)::float8 AS "oldestQueuedSeconds",
    (SELECT coalesce(json_object_agg(reason, runs), '{}') FROM (
      SELECT reason, count(*) AS runs FROM runtime.runs WHERE reason IS NOT NULL GROUP BY reason
    ) reasons) AS waiting
  ${QUEUED}`;

const where = (flags: Record<string, boolean | null> = {}): string[] =>
  QUEUES.filter((queue) => flags[queue]);

export const queuesWithDueJobs = async (db: Database): Promise<string[]> =>
  where((await db.prepared<Record<string, boolean | null>>(DUE, []))[0]);

/** The queues with a job whose holder has gone silent, and how many runs of each route are queued. */
export async function readHealth(
  db: Database,
): Promise<{ abandoned: string[]; queued: Map<string, number> }> {
  const [row] = await db.prepared<{
    abandoned: Record<string, boolean>;
    queued: [string, number][] | null;
  }>(HEALTH, []);
  return { abandoned: where(row?.abandoned), queued: new Map(row?.queued) };
}

export const readBacklog = async (db: Database): Promise<Backlog> =>
  (await db.query<Backlog>(BACKLOG))[0] as Backlog;
