import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '@interlock/dev-stack';
import { openPool } from '@interlock/postgres';
import { DEFAULT_NAMESPACE, parseNamespace } from '@interlock/namespaces';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Database, SESSION_SETTINGS } from '../database/database';
import { commitStatement } from './commit-statement';
import { Committer } from './committer';
import { migrateStore } from './migrations';
import { RunCounts } from './run-counts';
import { RunRows } from './run-rows';
import { RunWrite } from './write';

let folder, postgres, pool, db: Database, committer: Committer, rows: RunRows;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'interlock-'));
  postgres = await startPostgres(join(folder, 'postgres'));
  await migrateStore(postgres.url);
  pool = openPool(postgres.url, { max: 4, session: SESSION_SETTINGS });
  db = new Database(pool);
  rows = new RunRows(db);
  committer = new Committer(db);
});

afterAll(async () => {
  await pool.end();
  await postgres.close();
  await rm(folder, { recursive: true });
});

/** In these tests a run's job has the run's own id. */
const stateOf = (id: string, revision: number) => ({
  id,
  status: 'running',
  state: 'pay',
  reason: null,
  revision,
  head: '\\x00',
  job: id,
  attempt: 0,
  wake_at: null,
  at: 1,
  ended: false,
});

const eventOf = (run_id: string, seq: number) => ({ run_id, seq, facts: '{}', hash: '\\x00' });

function start(fields = {}, write?: RunWrite) {
  const id = randomUUID();
  write ??= new RunWrite(id);
  const origin = { route_id: 'refund', route_version: 1, plan_digest: '', initiator: 'teller-1' };
  const nothing = { parent_id: null, first_turn: null, turn: null, trace: null };
  write.inserts.push({ ...stateOf(id, 1), ...origin, ...nothing, ...fields });
  write.events.push(eventOf(id, 1));
  write.jobs.push({ run_id: id, id, queue: 'runs', data: {}, leased: true });
  return write;
}

function step(id: string, seq: number, fields = {}) {
  const write = new RunWrite(id);
  const seen = { was_revision: seq - 1, was_job: id, was_attempt: 0, strikes: 0 };
  write.updates.push({ ...stateOf(id, seq), ...seen, ...fields });
  write.events.push(eventOf(id, seq));
  return write;
}

async function started() {
  const write = start();
  await committer.commit(write);
  return write.runId;
}

const count = async (from: string, id: string) =>
  (await db.query(`SELECT FROM ${from} = $1`, [id])).length;

test('writes that arrive together go in one statement', async () => {
  const id = await started();
  const statements = vi.spyOn(db, 'prepared');
  const writes = [step(id, 2), ...Array.from({ length: 30 }, () => start())];
  expect(await Promise.all(writes.map((write) => committer.commit(write)))).not.toContain(false);
  expect(statements).toHaveBeenCalledOnce();
  statements.mockRestore();
});

test('a write that Postgres refuses fails none of its neighbours', async () => {
  const writes = [start(), start(), start({ initiator: 'A\0B' }), start(), start()];
  const results = await Promise.allSettled(writes.map((write) => committer.commit(write)));
  expect(results.map((result) => result.status === 'fulfilled' && result.value)).toEqual([
    true,
    true,
    false,
    true,
    true,
  ]);
});

test('a write against an old revision stores nothing, not even the child that it starts', async () => {
  const id = await started();
  await committer.commit(step(id, 2));
  expect(await committer.commit(start({ parent_id: id }, step(id, 2)))).toBe(false);
  expect(await count('runtime.runs WHERE parent_id', id)).toBe(0);
  expect(await committer.commit(start({ parent_id: id }, step(id, 3)))).toBe(true);
  expect(await count('runtime.runs WHERE parent_id', id)).toBe(1);
});

test('a fenced writer stores nothing though the revision is unchanged, and cannot fence back', async () => {
  const id = await started();
  await rows.fence(id, { jobId: id, attempt: 2 });
  expect(await committer.commit(step(id, 2, { job: null, attempt: null }))).toBe(false);
  expect(await count('runtime.events WHERE run_id', id)).toBe(1);
  expect(await count('runtime_jobs.job WHERE id', id)).toBe(1);
  expect(await rows.fence(id, { jobId: id, attempt: 1 })).toBeUndefined();
});

test("a run's holder gives way to a reserved commit, and then goes on", async () => {
  const id = await started();
  await rows.reserveNextCommit(id);
  await db.query(`UPDATE runtime.runs SET reserved_until = reserved_until + interval '1h'`);
  expect(await committer.commit(step(id, 2, { yields: true }))).toBe(false);
  expect(await committer.commit(step(id, 2))).toBe(true);
  expect(await committer.commit(step(id, 3, { yields: true }))).toBe(true);
});

test('ending a run reads only its own job, even by a plan made when there were none', async () => {
  const [id] = await Promise.all(Array.from({ length: 50 }, started));
  await db.query(`DELETE FROM runtime_jobs.job WHERE id <> $1`, [id]);
  await db.query('VACUUM ANALYZE runtime_jobs.job');
  const { text, values } = commitStatement([step(id, 2, { job: null, attempt: null })]);
  const plan = (await db.query(`EXPLAIN ${text}`, values)).map((row) => row['QUERY PLAN']);
  const scans = plan.filter((line) => /Scan .* job_\d/.test(line));
  expect(scans).toEqual([expect.stringContaining('_pkey'), expect.stringContaining('_pkey')]);
});

test('a run is counted as unfinished only in its own namespace', async () => {
  await committer.commit(start({ route_id: 'cards/freeze', status: 'failed' }));
  await committer.commit(start({ route_id: 'cards-eu/freeze' }));
  await committer.commit(start({ route_id: 'freeze', route_version: 2 }));
  const counts = new RunCounts(db);
  const cards = { namespace: parseNamespace('cards'), id: 'freeze', version: 1 };
  const usual = { namespace: DEFAULT_NAMESPACE, id: 'freeze', version: 2 };
  expect(await counts.unfinishedByVersion(cards.namespace)).toEqual([{ version: cards, runs: 1 }]);
  const inDefault = await counts.unfinishedByVersion(DEFAULT_NAMESPACE);
  expect(inDefault.filter(({ version }) => version.id === 'freeze')).toEqual([
    { version: usual, runs: 1 },
  ]);
  expect(await counts.newestFailed(cards, 10)).toHaveLength(1);
  expect(await counts.newestFailed({ ...usual, version: 1 }, 10)).toEqual([]);
});
