import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '@interlock/dev-stack';
import { SettingsError } from '@interlock/settings';
import { afterAll, expect, test } from 'vitest';
import { isOutage, migrate, openPool } from './index';

const folder = mkdtempSync(join(tmpdir(), 'interlock-postgres-'));
const postgres = await startPostgres(join(folder, 'data'), { restartOnExit: false });
const pool = openPool(postgres.url, { session: { jit: 'off' } });
afterAll(async () => {
  await pool.end();
  await postgres.close();
  rmSync(folder, { recursive: true });
});

const creates = (table) => ({
  up: (db) => db.schema.createTable(table).addColumn('id', 'integer').execute(),
});

async function tablesOf(schema) {
  const sql = `SELECT tablename FROM pg_tables WHERE schemaname = $1 AND tablename !~ 'kysely'`;
  return (await pool.query(sql, [schema])).rows.map(({ tablename }) => tablename).sort();
}

test('replicas that start together apply each migration once', async () => {
  const migrations = { '001': creates('a'), '002': creates('b') };
  await Promise.all(
    Array.from({ length: 12 }, () => migrate(postgres.url, 'together', migrations)),
  );
  expect(await tablesOf('together')).toEqual(['a', 'b']);
});

test('the previous release starts on the next release’s schema', async () => {
  await migrate(postgres.url, 'rolling', { '001': creates('a'), '002': creates('b') });
  await migrate(postgres.url, 'rolling', { '001': creates('a') });
  expect(await tablesOf('rolling')).toEqual(['a', 'b']);
});

test('a failed migration leaves nothing behind', async () => {
  const migrations = { '001': creates('a'), '002': creates('a') };
  await expect(migrate(postgres.url, 'failing', migrations)).rejects.toThrow('failing');
  expect(await tablesOf('failing')).toEqual([]);
});

test('a database that does not exist is a wrong setting', async () => {
  const url = Object.assign(new URL(postgres.url), { pathname: '/absent' }).href;
  const failure = await migrate(url, 'any', {}).catch((error) => error);
  expect(failure).toBeInstanceOf(SettingsError);
  expect(failure.message).toMatch(/DATABASE_URL .*"absent" does not exist/);
});

test('a pool outlives a restart, and tells the outage from a bad statement', async () => {
  const failureOf = (query) =>
    query.then(
      () => undefined,
      (error) => error,
    );
  expect(isOutage(await failureOf(pool.query('SELECT 1/0')))).toBe(false);

  const [held] = await Promise.all([pool.connect(), pool.query('SELECT 1')]);
  const inFlight = failureOf(pool.query('SELECT pg_sleep(600)'));
  await postgres.stop();
  const failures = [
    await inFlight,
    await failureOf(held.query('SELECT 1')),
    await failureOf(pool.query('SELECT 1')),
  ];
  held.release();
  expect(failures.map(isOutage)).toEqual([true, true, true]);

  await postgres.start();
  expect((await pool.query('SHOW jit')).rows).toEqual([{ jit: 'off' }]);
});
