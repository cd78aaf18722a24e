import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startPostgres } from './postgres';

vi.mock('tinyglobby', () => ({ globSync: () => [] }));

test('a machine with no Postgres gets the embedded one, whose copy is removed afterwards', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'interlock-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  vi.stubEnv('PATH', folder);

  const postgres = await startPostgres(join(folder, 'my data'));
  const client = new pg.Client(postgres.url);
  await client.connect();
  const { rows } = await client.query("select setting from pg_config where name = 'BINDIR'");
  await client.end();
  await postgres.close();

  expect(rows[0].setting).toContain('interlock-postgres-');
  expect(existsSync(rows[0].setting)).toBe(false);
});
