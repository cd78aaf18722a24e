import { setTimeout as sleep } from 'node:timers/promises';
import { type Kysely, type Migration, sql } from 'kysely';
import type pg from 'pg';
import { openPool, queriesIn } from './pool';
import { invalidUrl } from './tls-settings';
import { mayPass, whilePostgresRestarts } from './while-restarting';

const CONNECT_TIMEOUT_MS = 10_000;
const LOCK_PAUSE_MS = 100;

/** Earlier releases lock this number too, through Kysely's migrator. */
const TRY_LOCK = sql`SELECT WHERE pg_try_advisory_xact_lock(3853314791062309107)`;

type Db = Kysely<Record<string, { name: string; timestamp: string }>>;

/**
 * Brings a service's schema up to date, in one transaction. Migrations run in the order of their names,
 * and `migrationTable` lists those that have run. With nothing to apply it only reads, so an older release
 * still starts on a newer schema, as it must during a rolling upgrade.
 *
 * Replicas may call this together. The lock belongs to the transaction, because behind a pooler a session's
 * lock would stay on a server connection that we no longer have. Those who wait for it hold no connection
 * of the pooler's, since a migration may need a second one.
 */
export async function migrate(
  url: string,
  schema: string,
  migrations: Record<string, Migration>,
  migrationTable = 'kysely_migration',
): Promise<void> {
  const pool = openPool(url, { max: 1, query_timeout: 0 });
  const db: Db = queriesIn(schema, pool);

  async function readPending(from: Db): Promise<string[]> {
    const applied = await appliedMigrations(from, schema, migrationTable);
    return Object.keys(migrations)
      .filter((name) => !applied.has(name))
      .sort();
  }

  /** Resolves to whether it had the lock. */
  async function applyPending(tx: Db): Promise<boolean> {
    if ((await TRY_LOCK.execute(tx)).rows.length === 0) return false;
    await createMigrationTable(tx, schema, migrationTable);
    for (const name of await readPending(tx)) {
      await migrations[name]?.up(tx);
      const timestamp = new Date().toISOString();
      await tx.insertInto(migrationTable).values({ name, timestamp }).execute();
    }
    return true;
  }

  try {
    await waitForDatabase(pool);
    if ((await whilePostgresRestarts(() => readPending(db))).length === 0) return;
    const transaction = db.transaction().setIsolationLevel('read committed');
    try {
      const tryOnce = (): Promise<boolean> => transaction.execute(applyPending);
      while (!(await whilePostgresRestarts(tryOnce))) await sleep(LOCK_PAUSE_MS);
    } catch (cause) {
      throw new Error(`Migrating the schema ${schema} failed.`, { cause });
    }
  } finally {
    await pool.end();
  }
}

async function waitForDatabase(pool: pg.Pool): Promise<void> {
  try {
    await whilePostgresRestarts(() => pool.query('SELECT 1'), CONNECT_TIMEOUT_MS);
  } catch (error) {
    // A server that is down may come back, so only an error that it sent counts as a wrong setting.
    const { message, code } = error as NodeJS.ErrnoException;
    const problem = `leads to no usable database: ${message || code}`;
    throw mayPass(error) ? new Error(`DATABASE_URL ${problem}`) : invalidUrl(problem);
  }
}

async function appliedMigrations(db: Db, schema: string, table: string): Promise<Set<string>> {
  const found = sql`SELECT FROM pg_tables WHERE schemaname = ${schema} AND tablename = ${table}`;
  if ((await found.execute(db)).rows.length === 0) return new Set();
  const rows = await db.selectFrom(table).select('name').execute();
  return new Set(rows.map(({ name }) => name));
}

async function createMigrationTable(tx: Db, schema: string, table: string): Promise<void> {
  // IF NOT EXISTS would need the right to create schemas, even where this one has been made for us.
  const { rows } = await sql`SELECT FROM pg_namespace WHERE nspname = ${schema}`.execute(tx);
  if (rows.length === 0) await tx.schema.createSchema(schema).execute();
  await tx.schema
    .createTable(table)
    .ifNotExists()
    .addColumn('name', 'varchar(255)', (column) => column.primaryKey())
    .addColumn('timestamp', 'varchar(255)', (column) => column.notNull())
    .execute();
}
