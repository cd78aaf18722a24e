// Puts the two sides of a race in a chosen order.
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { type Stack, until } from '../harness';

/** Both sides do their reading, and then reach the database in this order. */
export async function inOrder(stack: Stack, ...sides: (() => Promise<any>)[]): Promise<any[]> {
  const client = new pg.Client(stack.databaseUrl);
  await client.connect();
  const results: Promise<unknown>[] = [];
  try {
    await client.query(
      `SELECT pg_advisory_lock(hashtext('interlock.signals'), n) FROM generate_series(0, 127) n`,
    );
    for (const side of sides) {
      results.push(side());
      const sql = `SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted`;
      await until(async () => (await client.query(sql)).rowCount === results.length);
    }
  } finally {
    await client.end();
  }
  return Promise.all(results);
}

/** Defers each new job that meets the SQL `condition`, until the returned function is called. */
export async function holdJobs(stack: Stack, condition: string): Promise<() => Promise<unknown>> {
  await stack.query(`
    CREATE FUNCTION hold_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      NEW.start_after := NEW.start_after + interval '1000 years'; RETURN NEW;
    END $$;
    CREATE TRIGGER hold_job BEFORE INSERT ON runtime_jobs.job FOR EACH ROW
    WHEN (${condition}) EXECUTE FUNCTION hold_job()`);
  const release = () =>
    stack.query(`
      DROP FUNCTION IF EXISTS hold_job CASCADE;
      UPDATE runtime_jobs.job SET start_after = start_after - interval '1000 years'
      WHERE start_after > now() + interval '900 years'`);
  onTestFinished(async () => void (await release()));
  return release;
}

export const DELIVERIES = `NEW.data->>'kind' = 'signals'`;
export const TIMERS = `NEW.name = 'timers'`;
