import { openPool } from '@interlock/postgres';
import { SystemClock } from '../clock/clock';
import { Database } from '../database/database';
import { createBoss, startBoss } from './create-boss';
import { INSTALLED_QUEUES, JOB_SCHEMA, QUEUE_OPTIONS } from './queues';

/** Creates pg-boss's schema and our queues. Repeating it changes nothing. */
export async function installQueues(url: string): Promise<void> {
  const pool = openPool(url, { max: 1 });
  const db = new Database(pool);
  const boss = createBoss(db, new SystemClock());
  await startBoss(boss);
  for (const name of INSTALLED_QUEUES) await boss.createQueue(name, QUEUE_OPTIONS[name]);
  for (const { table } of await boss.getQueues()) {
    // Nearly every job is deleted soon after it is inserted, so vacuum must run early and at full speed.
    await db.query(`
      ALTER TABLE ${JOB_SCHEMA}.${table} SET (autovacuum_vacuum_scale_factor = 0.01,
        autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0)`);
    // This index, on name and creation time, serves listings that we never ask for. In a table that
    // looks empty the planner prefers it to the primary key, and then reads every dead row.
    await db.query(`DROP INDEX IF EXISTS ${JOB_SCHEMA}.${table}_i15`);
  }
  await boss.stop();
  await pool.end();
}
