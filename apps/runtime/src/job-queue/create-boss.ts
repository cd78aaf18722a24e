import { log } from '@interlock/service';
import { PgBoss, systemClock } from 'pg-boss';
import type { Clock } from '../clock/clock';
import type { Database } from '../database/database';
import { JOB_SCHEMA } from './queues';

/** How often one of the replicas looks whether a minute has begun. A tick is late by up to this. */
const CRON_SECONDS = 5;

export function createBoss(db: Database, clock: Clock, { hasCron = false } = {}): PgBoss {
  const boss = new PgBoss({
    db: { executeSql: (text, values) => db.execute(text, values) },
    schema: JOB_SCHEMA,
    clock: { ...systemClock, now: () => clock.now() },
    // A pass of the supervisor counts every deferred job, so the worker asks for one only when needed.
    supervise: false,
    schedule: hasCron,
    cronMonitorIntervalSeconds: CRON_SECONDS,
    monitorIntervalSeconds: 1,
    registerInstance: false,
    openTelemetry: { enabled: false },
  });
  boss.on('error', (err) => log.warn({ err }, 'pg-boss reported an error'));
  boss.on('warning', ({ message }) => log.warn(`pg-boss: ${message}`));
  return boss;
}

/** After a failure, it can be called again. */
export async function startBoss(boss: PgBoss): Promise<void> {
  try {
    await boss.start();
  } catch (error) {
    await boss.stop();
    throw error;
  }
}
