import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { startPostgres } from '@interlock/dev-stack';
import { afterAll, expect, test } from 'vitest';
import { completion, until, writeFiles } from '../harness';
import { startCuttingProxy } from './cutting-proxy';
import {
  abandonJobs,
  addMeteredRuntime,
  approver,
  call,
  childTool,
  eventTypes,
  gate,
  heldReply,
  OPERATOR,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const folder = writeFiles({});
const postgres = await startPostgres(join(folder, 'postgres'));
const proxy = await startCuttingProxy();
proxy.targetPort = Number(new URL(postgres.url).port);
afterAll(async () => {
  proxy.close();
  await postgres.close();
  await rm(folder, { recursive: true });
});

const release = (version: string) =>
  yaml(
    tool('open', 'write', { invoke: { service: 'bank', method: 'POST', url: `/${version}/open` } }),
    ...route('greeting', [{ id: 'say', llm_role: 'synthesis', prompt: `Child ${version}.` }]),
    childTool('start_greeting', 'greeting'),
    ...route('onboard', [
      gate('review'),
      call('open'),
      { id: 'greet', tool: 'start_greeting' },
      { id: 'say', llm_role: 'synthesis', prompt: `Parent ${version}.` },
    ]),
  );

const dogged = { retry: { attempts: 10, backoff: '1ms' } };

const world = useWorld({
  databaseUrl: postgres.url,
  serviceEnv: {
    runtime: {
      DATABASE_URL: Object.assign(new URL(postgres.url), { port: proxy.port }).href,
      NODE_OPTIONS: `--import=${new URL('crash-on-marker.js', import.meta.url)}`,
    },
  },
  definitions: {
    'onboard.yaml': release('v1'),
    'others.yaml': yaml(
      tool('pay'),
      tool('notify'),
      tool('poison', 'read', dogged),
      tool('wait', 'read', dogged),
      ...route('paid', [call('pay'), call('notify')]),
      ...route('poisoned', [call('poison')]),
      ...route('thinker', [{ id: 'say', llm_role: 'synthesis' }]),
      ...route('bystander', [call('wait')]),
    ),
  },
});

test.each([
  ['its migrations', 'FROM pg_tables'],
  ['whether the database was restored', 'pg_last_wal_receive_lsn'],
])('a runtime starts although its connection breaks while it reads %s', async (_, statement) => {
  const [runtime] = world.stack.runtimes;
  await runtime.stop();
  proxy.cutAfter = statement;
  await runtime.start();
  expect(proxy.cutAfter).toBeUndefined();
  expect((await world.stack.as(TELLER).start('paid')).json.status).toBe('completed');
});

test('a waiting run finishes on what it started with, with no catalogue or hydrator', async () => {
  const { stack, bank, model } = world;
  const { json: run } = await stack.as(TELLER).start('onboard');
  await stack.apply(release('v2'));
  await Promise.all([stack.restartServices(), postgres.restart()]);
  const absent = [stack.catalogue, stack.hydrator];
  await Promise.all(absent.map((service) => service.kill()));
  const { json: ended } = await stack.as(approver('a')).move(run, 'approve');
  await Promise.all(absent.map((service) => service.start()));
  expect(ended).toMatchObject({ status: 'completed', route_version: 1 });

  await stack.as(approver('a')).move(await stack.as(TELLER).start('onboard'), 'approve');
  expect(bank.requests.map(({ path }) => path)).toEqual(['/v1/open', '/v2/open']);
  expect(model.requests.map(({ json }) => json.messages[0].content)).toEqual([
    'Child v1.',
    'Parent v1.',
    'Child v2.',
    'Parent v2.',
  ]);
});

test('a write that ends while Postgres is down is recorded when it is back', async () => {
  const { stack, bank } = world;
  const paying = heldReply({ json: { paid: true } });
  bank.on('POST /pay', paying.answer);
  const teller = stack.as(TELLER);
  const { json: run } = await teller.start('paid', {}, { wait: 0 });
  const request = await bank.waitFor('POST /pay');
  await postgres.kill();
  paying.release();
  await request.closed;
  expect((await teller.get(`/v1/runs/${run.run_id}`)).json.code).toBe('UNAVAILABLE');
  expect(bank.requests).toHaveLength(1);
  await postgres.start();

  expect(await teller.waitFor(run.run_id)).toMatchObject({
    status: 'completed',
    outputs: { pay: { paid: true } },
  });
  expect(bank.requests.map(({ path }) => path)).toEqual(['/pay', '/notify']);
});

test('a replica that fetches its own expired job keeps the write that it has in flight', async () => {
  const { stack, bank } = world;
  const paying = heldReply();
  bank.on('POST /pay', paying.answer);
  const { json: run } = await stack.as(TELLER).start('paid', {}, { wait: 0 });
  await bank.waitFor('POST /pay');
  await abandonJobs(stack);
  const renewed = 'SELECT FROM runtime.runs WHERE id = $1 AND job_attempt = 1';
  await until(async () => (await stack.query(renewed, [run.run_id])).length);
  paying.release();
  expect((await stack.as(TELLER).waitFor(run.run_id)).status).toBe('completed');
  expect(await eventTypes(stack, run.run_id)).not.toContain('worker_lost');
});

test.each(['the-goal', 'the-reply'])(
  'a commit of %s whose answer is lost counts once, and its call is sent once',
  async (marker) => {
    const { stack, bank } = world;
    bank.on('POST /pay', { json: { text: 'the-reply' } });
    proxy.cutAfter = marker;
    const { json: run } = await stack.as(TELLER).start('paid', { note: 'the-goal' });
    expect(proxy.cutAfter).toBeUndefined();
    expect(run.status).toBe('completed');
    expect(bank.requests.map(({ path }) => path)).toEqual(['/pay', '/notify']);
    expect(await eventTypes(stack, run.run_id)).toHaveLength(7);
  },
);

test('a run that keeps killing its replica is parked, and 300 that died with it go on together', async () => {
  const { stack, bank, model } = world;
  const [runtime] = stack.runtimes;
  const teller = stack.as(TELLER);
  const thinking = heldReply(completion('Done.'));
  model.on('*', thinking.answer);
  let fatal = heldReply({ json: { text: 'crashes-its-replica' } });
  bank.on('POST /poison', () => fatal.answer());
  const { json: poisoned } = await teller.start('poisoned', {}, { wait: 0 });
  await Promise.all(Array.from({ length: 300 }, () => teller.start('thinker', {}, { wait: 0 })));
  for (let deaths = 1; deaths <= 5; deaths++) {
    const { closed } = await model.waitFor('*', 300 * deaths);
    await bank.waitFor('POST /poison', deaths);
    fatal.release();
    await closed;
    fatal = heldReply({ json: { text: 'crashes-its-replica' } });
    await runtime.kill();
    await abandonJobs(stack);
    await runtime.start();
  }

  await model.waitFor('*', 300 * 6);
  const parked = await stack.as(OPERATOR).waitFor(poisoned.run_id);
  expect(parked.decision).toMatchObject({ reason: 'escalated', failure: { code: 'RUN_PARKED' } });
  expect(bank.received('POST /poison')).toHaveLength(5);
  thinking.release();
  const completed = `SELECT FROM runtime.runs WHERE route_id = 'thinker' AND status = 'completed'`;
  await until(async () => (await stack.query(completed)).length === 300);
  const scrape = await addMeteredRuntime(stack);
  expect(await scrape()).toMatch(/^interlock_parked_runs\b.* 1$/m);
  bank.on('POST /poison', {});
  expect((await stack.as(OPERATOR).move(parked, 'retry')).json.status).toBe('completed');
});

test('a run whose history is damaged is parked, and opens again once it is mended', async () => {
  const { stack, bank } = world;
  bank.on('POST /wait', 'hang', {});
  const { json: run } = await stack.as(TELLER).start('bystander', {}, { wait: 0 });
  await bank.waitFor('POST /wait');
  await stack.runtimes[0].kill();
  const setChanges = (sql: string) =>
    stack.query(`UPDATE runtime.events SET changes = ${sql} WHERE run_id = $1 AND seq = 1`, [
      run.run_id,
    ]);
  await setChanges(`'?' || changes`);
  await stack.runtimes[0].start();
  const operator = stack.as(OPERATOR);
  await until(async () => {
    await abandonJobs(stack);
    const { json } = await operator.get('/v1/runs?status=waiting&route_id=bystander');
    return json.runs.length === 1;
  });

  await setChanges('substr(changes, 2)');
  const parked = await operator.waitFor(run.run_id);
  expect(parked.decision.failure.code).toBe('RUN_PARKED');
  expect((await operator.move(parked, 'retry')).json.status).toBe('completed');
});
