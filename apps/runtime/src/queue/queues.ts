import { log } from '@interlock/service';
import { PgBoss, type Queue } from 'pg-boss';
import { Database } from '../store/database';

export const JOB_SCHEMA = 'runtime_jobs';

/** Runs that have work to do now, and messages between parents and children. */
export const RUN_QUEUE = 'runs';
/** Runs that have nothing to do before a deadline. Apart, so that their number slows no fetch. */
export const TIMER_QUEUE = 'timers';
export const CALLBACK_QUEUE = 'callbacks';

/** The least that pg-boss allows. */
export const HEARTBEAT_SECONDS = 10;

/** No job holds users' data. */
export type RunJob =
  | { kind: 'drive'; run: string; bytes: number }
  | { kind: 'child_ended'; run: string; child: string }
  | { kind: 'cancel'; run: string };

const DAY = 86_400;

// A run must never lose its job, however long the replicas are away or however often they die.
const NEVER_DROPPED = {
  partition: true,
  heartbeatSeconds: HEARTBEAT_SECONDS,
  expireInSeconds: 14 * DAY,
  retentionSeconds: 50 * 365 * DAY,
  retryLimit: 2 ** 30,
  warningQueueSize: 2 ** 30,
};

const QUEUES: Record<string, Omit<Queue, 'name'>> = {
  [RUN_QUEUE]: NEVER_DROPPED,
  [TIMER_QUEUE]: NEVER_DROPPED,
  [CALLBACK_QUEUE]: {
    partition: true,
    expireInSeconds: 30,
    retryLimit: 80,
    retryDelay: 1,
    retryBackoff: true,
    retryDelayMax: 3600,
  },
};

/** `JobKeeper` asks for each pass of the supervisor, since a pass counts every deferred job. */
export async function openQueues(db: Database): Promise<PgBoss> {
  const boss = new PgBoss({
    db,
    schema: JOB_SCHEMA,
    supervise: false,
    schedule: false,
    monitorIntervalSeconds: 1,
    registerInstance: false,
    openTelemetry: { enabled: false },
  });
  boss.on('error', (err) => log.warn({ err }, 'pg-boss reported an error'));
  boss.on('warning', ({ message }) => log.warn(`pg-boss: ${message}`));
  return boss.start().catch(async (error: unknown) => {
    await boss.stop();
    throw error;
  });
}

/** Repeating it changes nothing. */
export async function installQueues(url: string): Promise<void> {
  const db = new Database(url, 1);
  const boss = await openQueues(db);
  for (const [name, options] of Object.entries(QUEUES)) await boss.createQueue(name, options);
  // Nearly every job row is soon dead, so vacuum goes by their number and is not slowed down.
  for (const { table } of await boss.getQueues()) {
    await db.query(`
      ALTER TABLE ${JOB_SCHEMA}.${table} SET (autovacuum_vacuum_scale_factor = 0.01,
        autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0)`);
    // This index, on name and creation time, serves listings that we never ask for. In a table that
    // looks empty the planner prefers it to the primary key, and then reads every dead row.
    await db.query(`DROP INDEX IF EXISTS ${JOB_SCHEMA}.${table}_i15`);
  }
  await boss.stop();
  await db.close();
}
