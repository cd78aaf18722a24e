import { chmodSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { type Postgres, startPostgres } from './postgres';

const parent = mkdtempSync(join(tmpdir(), 'interlock-test-'));
const folder = join(parent, "Anyone's data (old)", 'postgres');
let postgres: Postgres;

async function query(sql: string, url = postgres.url) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

beforeAll(async () => {
  chmodSync(parent, 0o700);
  postgres = await startPostgres(folder);
  await query("create table kept as select 'é' as letter");
});
afterEach(() => void vi.restoreAllMocks());
afterAll(async () => {
  await postgres.close();
  rmSync(parent, { recursive: true });
});

test('it starts under a folder that only its owner may enter, and leaves that folder closed', async () => {
  expect(await query('select letter from kept')).toEqual([{ letter: 'é' }]);
  expect(statSync(parent).mode & 0o777).toBe(0o700);
});

test('it listens only on loopback, keeps fsync on and wants its password', async () => {
  expect(await query('show listen_addresses')).toEqual([{ listen_addresses: '127.0.0.1' }]);
  expect(await query('show unix_socket_directories')).toEqual([{ unix_socket_directories: '' }]);
  expect(await query('show fsync')).toEqual([{ fsync: 'on' }]);
  const guess = postgres.url.replace(/:\w+@/, ':guess@');
  await expect(query('select 1', guess)).rejects.toThrow('password authentication failed');
});

test('it comes back from kill -9 with its data', async () => {
  await postgres.kill();
  await postgres.start();
  expect(await query('select letter from kept')).toHaveLength(1);
});

test("a lock file whose process id is now another program's harms neither", async () => {
  await postgres.kill();
  await postgres.close();
  const lockFile = join(folder, 'cluster', 'postmaster.pid');
  writeFileSync(lockFile, readFileSync(lockFile, 'utf8').replace(/^\d+/, String(process.pid)));
  const kill = vi.spyOn(process, 'kill').mockReturnValue(true);

  postgres = await startPostgres(folder);

  expect(kill).not.toHaveBeenCalled();
  expect(await query('select letter from kept')).toHaveLength(1);
});

test('a server that outlived its stack is stopped before another starts', async () => {
  const orphan = postgres;
  postgres = await startPostgres(folder);
  await vi.waitFor(() => expect(orphan.pid).toBeUndefined(), 30_000);
  await orphan.close();
  expect(await query('select letter from kept')).toHaveLength(1);
});

test('a cluster of a version that is not installed is refused by name, and left as it is', async () => {
  await postgres.close();
  const versionFile = join(folder, 'cluster', 'PG_VERSION');
  writeFileSync(versionFile, '9\n');
  await expect(startPostgres(folder)).rejects.toMatchObject({
    code: 'POSTGRES_NOT_FOUND',
    message: expect.stringContaining('made by Postgres 9'),
  });
  expect(readFileSync(versionFile, 'utf8')).toBe('9\n');
});
