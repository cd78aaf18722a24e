import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packageRoot, startPostgres } from '@interlock/dev-stack';
import { verifyExport } from '@interlock/history';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { completion, startStack, startStandIn, writeFiles } from '../harness';
import { approver, AUDITOR, TELLER } from './cast';

const fixtures = new URL('fixtures/', import.meta.url);
const folder = writeFiles({});
let postgres;

beforeAll(async () => void (postgres = await startPostgres(join(folder, 'postgres'))));
afterAll(async () => {
  await postgres.close();
  await rm(folder, { recursive: true });
});

async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

async function newDatabase(name: string): Promise<string> {
  await query(postgres.url, `CREATE DATABASE "${name}"`);
  return Object.assign(new URL(postgres.url), { pathname: name }).href;
}

test('replicas that migrate an empty database together all succeed', async () => {
  const url = await newDatabase('empty');
  const env = { DATABASE_URL: url, INTERLOCK_MIGRATE_ONLY: '1' };
  const migrate = () =>
    promisify(execFile)(process.execPath, [join(packageRoot(), 'dist/runtime/main.js')], { env });
  await Promise.all([migrate(), migrate(), migrate()]);
  const { rows } = await query(url, 'SELECT name FROM runtime_jobs.queue ORDER BY name');
  expect(rows.map(({ name }) => name)).toEqual(['callbacks', 'runs', 'timers']);
});

test.each(['0.1.0.sql'])('the runs stored in %s open, finish and verify', async (file) => {
  const databaseUrl = await newDatabase(file);
  await query(databaseUrl, readFileSync(new URL(file, fixtures), 'utf8'));
  const bank = await startStandIn();
  bank.on('*', {}).on('POST /chat/completions', completion('Done.'));
  const settings = {
    services: { bank: { url: bank.url } },
    models: { default: { url: bank.url, name: 'stand-in' } },
  };
  const stack = await startStack({ databaseUrl, settings });
  onTestFinished(() => stack.stop().then(() => bank.close()));

  for (const name of ['b', 'a']) {
    const { json: inbox } = await stack.as(approver(name)).get('/v1/runs?awaiting=me');
    expect(inbox.runs).toHaveLength(name === 'b' ? 2 : 1);
    for (const run of inbox.runs) await stack.as(approver(name)).move(run, 'approve');
  }
  const { json: list } = await stack.as(TELLER).get('/v1/runs');
  const { json: key } = await stack.as(AUDITOR).get('/v1/audit/key');
  expect(list.runs).toHaveLength(5);
  for (const { run_id } of list.runs) {
    await stack.as(TELLER).waitFor(run_id, ({ status }) => status === 'completed');
    const { text } = await stack.as(AUDITOR).get(`/v1/runs/${run_id}/export`);
    expect(await verifyExport(text.split('\n'), key.public_key)).toMatchObject({ withheld: 0 });
  }
  const balance = JSON.stringify('{"balance":10.10}');
  expect(
    bank
      .received('POST /pay')
      .map(({ text }) => text)
      .sort(),
  ).toEqual([
    `{"amount":12,"notes":[${balance},${balance},"Refunded.",${balance}]}`,
    `{"amount":34,"notes":[${balance}]}`,
  ]);
  expect(bank.received('POST /look')).toEqual([]);
});
