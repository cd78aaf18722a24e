import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { JOB_NOW, JOB_SCHEMA, QUEUE_NAMES, type QueueName, RUN_QUEUE } from './queues';

const jobsIn = (queue: QueueName, state: string): string =>
  `FROM ${JOB_SCHEMA}.job WHERE name = '${queue}' AND state = '${state}' AND NOT blocked`;

const QUEUED = `FROM ${JOB_SCHEMA}.job WHERE name = '${RUN_QUEUE}' AND state < 'active' AND NOT blocked`;

// With ORDER BY and LIMIT, Postgres reads only the earliest job from the index.
const hasDueJob = (queue: QueueName, state: string): string =>
  `(SELECT start_after ${jobsIn(queue, state)} ORDER BY start_after LIMIT 1) <= ${JOB_NOW}`;

const DUE = `SELECT ${QUEUE_NAMES.map(
  (queue) => `${hasDueJob(queue, 'created')} OR ${hasDueJob(queue, 'retry')} AS ${queue}`,
).join()}`;

const hasExpiredJob = (queue: QueueName): string => `
  EXISTS (SELECT ${jobsIn(queue, 'active')} AND ${JOB_NOW} > least(
    heartbeat_on + heartbeat_seconds * interval '1s', started_on + expire_seconds * interval '1s'))`;

const HEALTH = `
  SELECT json_build_object(${QUEUE_NAMES.map((queue) => `'${queue}', ${hasExpiredJob(queue)}`).join()})
      AS expired,
    (SELECT json_agg(json_build_array(group_id, runs)) FROM (
      SELECT group_id, count(*) AS runs ${QUEUED} AND group_id IS NOT NULL GROUP BY group_id
    ) routes) AS queued`;

const DEPTH = `
  SELECT count(*)::int AS jobs,
    coalesce(extract(epoch FROM ${JOB_NOW} - min(start_after)), 0)::float8 AS "oldestSeconds"
  ${QUEUED}`;

type QueueFlags = Partial<Record<QueueName, boolean | null>>;

const flagged = (flags: QueueFlags = {}): QueueName[] =>
  QUEUE_NAMES.filter((queue) => flags[queue]);

export interface QueueHealth {
  /** The queues with an active job that has missed its heartbeat or run out of time. */
  readonly expired: QueueName[];
  /** How many runs wait for a replica, by the key of their route. */
  readonly queued: Map<string, number>;
}

export interface QueueDepth {
  readonly jobs: number;
  readonly oldestSeconds: number;
}

/** Cheap reads of pg-boss's job table, so that an idle replica neither fetches nor supervises. */
@Injectable()
export class QueueProbes {
  constructor(@Inject(Database) private readonly db: Database) {}

  async queuesWithDueJobs(): Promise<QueueName[]> {
    return flagged((await this.db.prepared<QueueFlags>(DUE, []))[0]);
  }

  async health(): Promise<QueueHealth> {
    type Row = { expired: QueueFlags; queued: [string, number][] | null };
    const [row] = await this.db.prepared<Row>(HEALTH, []);
    return { expired: flagged(row?.expired), queued: new Map(row?.queued) };
  }

  async runQueueDepth(): Promise<QueueDepth> {
    return (await this.db.query<QueueDepth>(DEPTH))[0] as QueueDepth;
  }
}
