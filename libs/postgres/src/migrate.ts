import { SettingsError } from '@interlock/settings';
import { type Migration, Migrator } from 'kysely';
import pRetry from 'p-retry';
import type pg from 'pg';
import { isOutage } from './outage';
import { openPool, queriesIn } from './pool';

const CONNECT_TIMEOUT_MS = 10_000;
const UNDEFINED_TABLE = '42P01';

/**
 * Brings a service's schema up to date. Migrations run in the order of their names, and
 * `migrationTable` lists those that have run. Replicas may call this together, since Kysely holds a
 * lock. With nothing to apply it only reads, so an older release still starts on a newer schema, as
 * it must during a rolling upgrade.
 */
export async function migrate(
  url: string,
  schema: string,
  migrations: Record<string, Migration>,
  migrationTable = 'kysely_migration',
): Promise<void> {
  const pool = openPool(url, { max: 1, query_timeout: 0 });
  try {
    await waitForDatabase(pool);
    const applied = await appliedMigrations(pool, schema, migrationTable);
    if (Object.keys(migrations).every((name) => applied.has(name))) return;
    const { error } = await new Migrator({
      db: queriesIn(schema, pool),
      migrationTableSchema: schema,
      migrationTableName: migrationTable,
      provider: { getMigrations: () => Promise.resolve(migrations) },
    }).migrateToLatest();
    if (error) throw new Error(`Migrating the schema ${schema} failed.`, { cause: error });
  } finally {
    await pool.end();
  }
}

async function waitForDatabase(pool: pg.Pool): Promise<void> {
  try {
    await pRetry(() => pool.query('SELECT 1'), {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 500,
      maxRetryTime: CONNECT_TIMEOUT_MS,
      shouldRetry: ({ error }) => isOutage(error),
    });
  } catch (error) {
    // A server that is down may come back, so only an error that it sent counts as a wrong setting.
    const { message, code } = error as NodeJS.ErrnoException;
    const problem = `DATABASE_URL leads to no usable database: ${message || code}`;
    throw isOutage(error) ? new Error(problem) : new SettingsError([`INVALID_SETTING ${problem}`]);
  }
}

async function appliedMigrations(
  pool: pg.Pool,
  schema: string,
  migrationTable: string,
): Promise<Set<string>> {
  try {
    const rows = await queriesIn<Record<string, { name: string }>>(schema, pool)
      .selectFrom(migrationTable)
      .select('name')
      .execute();
    return new Set(rows.map(({ name }) => name));
  } catch (error) {
    if ((error as pg.DatabaseError).code === UNDEFINED_TABLE) return new Set();
    throw error;
  }
}
