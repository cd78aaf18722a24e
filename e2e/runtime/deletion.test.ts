import pg from 'pg';
import { expect, test } from 'vitest';
import { batchOnce, createBatch, times } from '../batches/operator';
import { completion, runCli, until } from '../harness';
import { ended, send, signal, waitFor } from './signalling';
import {
  approver,
  AUDITOR,
  call,
  childTool,
  DAY_MS,
  gate,
  OPERATOR,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const say = { id: 'say', llm_role: 'synthesis' };
const child = (name: string, more = {}) => ({
  id: 'child',
  tool: `start_${name}`,
  input: { n: '1' },
  ...more,
});
const memory = { long_term: { key: 'goal.customer' } };

const world = useWorld({
  runtimes: 2,
  testClock: true,
  settings: { audit: { delete_after: '2d' } },
  definitions: yaml(
    tool('pay'),
    signal('ruled'),
    signal('opened', { broadcast: true }),
    ...route('payout', [call('pay')]),
    ...route('review', [gate('review')]),
    childTool('start_payout', 'payout'),
    childTool('start_review', 'review'),
    ...route('case', [child('payout'), waitFor('ruled'), gate('review'), say], { memory }),
    ...route('patient', [child('payout'), gate('review')]),
    ...route('detached', [child('review', { join: false })]),
    ...route('once', [gate('review'), call('pay')], {
      keys: { order: 'goal.order' },
      unique: 'order',
    }),
    ...route('recalling', [gate('review'), say], { memory }),
    ...route('chat', [say], { memory: { working: 'session', ttl: '5d' } }),
    ...route('early', [waitFor('opened')]),
    ...route('late', [gate('review'), waitFor('opened')]),
  ),
});

const teller = () => world.stack.as(TELLER);
const start = async (id: string, goal = {}, more = {}) => {
  const { status, text, json } = await teller().start(id, goal, more);
  expect(status, text).toBeLessThan(300);
  return teller().waitFor(json.run_id);
};
const waitingAt = (run: any, state: string) =>
  teller().waitFor(run.run_id, (now) => now.status === 'waiting' && now.state === state);
const decide = async (run: any, move = 'approve') => {
  await world.stack.as(approver('a')).move(await waitingAt(run, 'review'), move);
  return ended(world.stack, run);
};
const exists = async ({ run_id }: any) =>
  (await world.stack.as(AUDITOR).get(`/v1/runs/${run_id}`)).status !== 404;
const childOf = async ({ run_id }: any) =>
  (
    await world.stack.query('SELECT id AS run_id FROM runtime.runs WHERE parent_id = $1', [run_id])
  )[0];

/** Resolves once a sweep has passed all runs that have ended by now. */
async function pass(days = 3): Promise<void> {
  const last = await start('payout');
  await world.stack.clock.advance(days * DAY_MS);
  await until(async () => {
    if (!(await exists(last))) return true;
    await world.stack.clock.advance(60_000);
  });
}

/** The tables, of any schema, in which a text occurs. */
async function tablesWith(text: string): Promise<string[]> {
  const rows = await world.stack.query(
    `SELECT tablename FROM pg_tables WHERE schemaname ~ '^(runtime|catalogue)' AND query_to_xml(
      format('SELECT 1 FROM %I.%I t WHERE strpos(t::text, %L) > 0', schemaname, tablename, $1::text),
      false, true, '')::text <> '' ORDER BY 1`,
    [text],
  );
  return rows.map(({ tablename }) => tablename);
}

test('an old run leaves every table with its children and batches, and the statistics stay', async () => {
  const since = new Date(world.stack.clock.now() - DAY_MS).toISOString();
  const runs = [];
  for (const key of ['case-1', 'case-2']) {
    const run = await start('case', { key, customer: 'customer-9', case_id: key });
    await send(world.stack, 'ruled', key);
    runs.push(await decide(run), await childOf(run));
  }
  await world.stack.as(OPERATOR).post(`/v1/runs/${runs[2].run_id}/erase`);
  const dryRun = { action: 'erase', filter: { route_id: 'case' }, dry_run: true };
  const batch = await batchOnce(world.stack, await createBatch(world.stack, dryRun));
  const stats = async () =>
    (await world.stack.as(AUDITOR).get(`/v1/routes/case/stats?since=${since}`)).json.versions;
  const before = await stats();
  expect(JSON.stringify(before)).toContain('"completed":2');
  expect(await tablesWith(runs[0].run_id)).toEqual(
    expect.arrayContaining(['batch_items', 'deciders', 'memories', 'run_keys', 'signal_takes']),
  );

  await pass();
  const batchPath = `/v1/batches/${batch.batch_id}`;
  await until(async () => (await world.stack.as(OPERATOR).get(batchPath)).status === 404);
  for (const text of [...runs.map(({ run_id }) => run_id), 'customer-9'])
    expect(await tablesWith(text)).toEqual([]);
  expect(await stats()).toEqual(before);
});

test('a read that has found a run just before its deletion gets NOT_FOUND', async () => {
  const { run_id } = await start('payout');
  const { stack } = world;
  const deletion = new pg.Client(stack.databaseUrl);
  await deletion.connect();
  // Each read gets the run's row, and then waits for its events.
  await deletion.query('BEGIN; LOCK runtime.events');
  const reads = ['events', 'timeline', 'progress', 'export'].map((path) =>
    stack.as(AUDITOR).get(`/v1/runs/${run_id}/${path}`),
  );
  const waiting = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ 'octet_length'`;
  try {
    await until(async () => (await stack.query(waiting)).length >= reads.length);
    await deletion.query('DELETE FROM runtime.events WHERE run_id = $1', [run_id]);
    await deletion.query('DELETE FROM runtime.runs WHERE id = $1', [run_id]);
    await deletion.query('COMMIT');
  } finally {
    await deletion.end();
  }
  for (const { json } of await Promise.all(reads)) expect(json.code).toBe('NOT_FOUND');
});

test('a family stays until all of it has been ended for long enough', async () => {
  const [patient, detached] = [await start('patient'), await start('detached')];
  await waitingAt(patient, 'review');
  const family = [patient, await childOf(patient), detached, await childOf(detached)];
  await pass();
  expect(await Promise.all(family.map(exists))).toEqual([true, true, true, true]);

  const older = await start('payout');
  await world.stack.clock.advance(DAY_MS);
  expect((await decide(patient)).status).toBe('completed');
  await decide(family[3]);
  await world.stack.clock.advance(1.5 * DAY_MS);
  await until(async () => !(await exists(older)));
  expect(await Promise.all(family.map(exists))).toEqual([true, true, true, true]);
  await pass();
  expect(await Promise.all(family.map(exists))).toEqual([false, false, false, false]);
});

test('a unique key outlives its run unless it was freed, and an idempotency key does not', async () => {
  const paid = await decide(await start('once', { order: 'paid' }));
  const refused = await decide(await start('once', { order: 'refused' }), 'reject');
  const keyed = await start('payout', {}, { idempotency_key: 'first' });
  await pass();
  expect([await exists(paid), await exists(refused)]).toEqual([false, false]);
  expect((await teller().start('once', { order: 'paid' })).text).toContain('DUPLICATE_RUN');
  expect((await start('once', { order: 'refused' })).status).toBe('waiting');
  expect((await start('payout', {}, { idempotency_key: 'first' })).run_id).not.toBe(keyed.run_id);
});

const lastPrompt = () => world.model.requests.at(-1)?.text;

test('a live run keeps the notes that it recalled, and later runs get none', async () => {
  world.model.on('*', completion('The first answer.'), completion('Done.'));
  const first = await decide(await start('recalling', { customer: 'c' }));
  const live = await start('recalling', { customer: 'c' });
  await pass();
  expect(await exists(first)).toBe(false);
  await decide(await start('recalling', { customer: 'c' }));
  expect(lastPrompt()).not.toContain('The first answer.');
  await world.stack.restartServices();
  expect((await decide(live)).status).toBe('completed');
  expect(lastPrompt()).toContain('The first answer.');
});

test('the turns of a session stay until the session ends', async () => {
  world.model.on('*', completion('The first answer.'), completion('Done.'));
  const first = await start('chat', {}, { session_id: 's' });
  await pass();
  const second = await start('chat', {}, { session_id: 's' });
  expect(lastPrompt()).toContain('The first answer.');
  await pass(6);
  expect([await exists(first), await exists(second)]).toEqual([false, false]);
});

test('a broadcast stays for a live run when another that took it is deleted', async () => {
  const [early, late] = [await start('early', { key: 'k' }), await start('late', { key: 'k' })];
  await send(world.stack, 'opened', 'k');
  await ended(world.stack, early);
  await pass();
  expect(await exists(early)).toBe(false);
  expect((await decide(late)).status).toBe('completed');
});

test('a run stays while a batch has yet to reach it, or its tick is not recorded', async () => {
  const [awaited, ticked] = await times(2, () => start('payout'));
  await world.stack.query(`
    INSERT INTO runtime.batches VALUES ('${awaited.run_id}', 'default', '', '', '{}', '{}', NULL, now());
    INSERT INTO runtime.batch_items VALUES ('${awaited.run_id}', '${awaited.run_id}');
    UPDATE runtime.runs SET initiator = 'schedule:nightly' WHERE id = '${ticked.run_id}'`);
  await pass();
  expect([await exists(awaited), await exists(ticked)]).toEqual([true, true]);

  await world.stack.query(`
    UPDATE runtime.batches SET ended_at = now();
    INSERT INTO runtime.schedules (id, last_tick) VALUES ('nightly', '{"run_id": "${ticked.run_id}"}')`);
  await pass();
  expect([await exists(awaited), await exists(ticked)]).toEqual([false, false]);
});

test('an unused plan is deleted, and a replica that has it in memory stores it again', async () => {
  const isStored = async ({ run_id }: any) => {
    const sql = 'SELECT plan_digest FROM runtime.runs WHERE id = $1';
    const [{ plan_digest }] = await world.stack.query(sql, [run_id]);
    return async () =>
      (await world.stack.query('SELECT FROM runtime.plans WHERE digest = $1', [plan_digest]))
        .length > 0;
  };
  const needed = await isStored(await start('review'));
  const [first] = await times(4, () => start('chat'));
  const unused = await isStored(first);
  await pass();
  await until(async () => {
    await world.stack.clock.advance(3_600_000);
    return !(await unused());
  });
  expect(await needed()).toBe(true);
  await start('chat');
  expect(await unused()).toBe(true);
});

test('a restored run stays until the hold is lifted', async () => {
  const { stack } = world;
  const restored = await start('payout');
  await runCli(['hold', 'declare'], { env: { DATABASE_URL: stack.databaseUrl } });
  await until(async () => (await stack.as(OPERATOR).get('/v1/hold')).json.held);
  await pass();
  expect(await exists(restored)).toBe(true);
  await stack.as(OPERATOR).post('/v1/hold/lift');
  await pass();
  expect(await exists(restored)).toBe(false);
});
