import { expect, test } from 'vitest';
import { until } from '../harness';
import { delivered, ended, NETWORK, send, signal, storedData, waitFor } from './signalling';
import {
  addMeteredRuntime,
  approver,
  AUDITOR,
  childTool,
  DAY_MS,
  eventTypes,
  gate,
  OPERATOR,
  replicaOf,
  TELLER,
  useWorld,
  yaml,
} from './world';

const waiter = (id: string, name: string, before: object[] = []) => ({
  route: id,
  stages: [...before, waitFor(name)],
  result: 'outputs.ruling',
});

const world = useWorld({
  runtimes: 2,
  testClock: true,
  settings: { limits: { unclaimed_signals: 5 } },
  definitions: yaml(
    signal('ruled', { schema: { type: 'object', properties: { won: { type: 'boolean' } } } }),
    signal('news', { broadcast: true }),
    signal('brief', { keep: '1h' }),
    signal('crowded'),
    waiter('waiter', 'ruled'),
    waiter('late_waiter', 'ruled', [gate('review')]),
    waiter('listener', 'news'),
    waiter('late_listener', 'news', [gate('review'), waitFor('news', {}, 'first')]),
    waiter('brief_waiter', 'brief', [gate('review')]),
    waiter('crowded_waiter', 'crowded'),
    {
      route: 'two_waits',
      stages: [gate('review'), waitFor('ruled', {}, 'first'), waitFor('ruled', {}, 'second')],
      result: '[outputs.first.n, outputs.second.n]',
    },
    childTool('child', 'waiter'),
    {
      route: 'parent',
      stages: [gate('review'), { id: 'child', tool: 'child', input: { key: 'goal.key' } }],
      result: 'outputs.child.result',
    },
  ),
});

const start = async (route: string, key: string) =>
  (await world.stack.as(TELLER).start(route, { key })).json;
const approve = async (run: any) => (await world.stack.as(approver('a')).move(run, 'approve')).json;
const get = async ({ run_id }: any) =>
  (await world.stack.as(TELLER).get(`/v1/runs/${run_id}`)).json;
const resultOf = async (run: any) => (await ended(world.stack, run)).result;

test('a signal wakes the run that waits for its key, and its digits are kept', async () => {
  const { stack } = world;
  const [run, other] = [await start('waiter', 'a-1'), await start('waiter', 'a-2')];
  expect(run).toMatchObject({ status: 'waiting', decision: { reason: 'signal' } });
  const body = '{"signal":"ruled","key":"a-1","data":{"amount":10.10,"note":"a\\u0000b"}}';
  expect((await stack.as(NETWORK).post('/v1/signals', body)).status).toBe(202);
  expect((await resultOf(run)).note).toBe('a\0b');
  expect((await stack.as(TELLER).get(`/v1/runs/${run.run_id}`)).text).toContain('"amount":10.10');
  expect(await eventTypes(stack, run.run_id)).toEqual(['started', 'signal_received']);
  expect((await get(other)).status).toBe('waiting');
});

test('signals that beat their waits are taken oldest first, by the move that opens them', async () => {
  const run = await start('two_waits', 'b');
  for (const n of [1, 2]) await send(world.stack, 'ruled', 'b', { n });
  expect(await approve(run)).toMatchObject({ status: 'completed', result: [1, 2] });
});

test('the oldest signal goes to the oldest wait, not to the oldest run', async () => {
  const [first, second, third] = [
    await start('late_waiter', 'c'),
    await start('late_waiter', 'c'),
    await start('late_waiter', 'c'),
  ];
  for (const run of [third, first, second]) await approve(run);
  for (const n of [1, 2]) await send(world.stack, 'ruled', 'c', { n });
  expect([await resultOf(third), await resultOf(first)]).toEqual([{ n: 1 }, { n: 2 }]);
  await delivered(world.stack);
  expect((await get(second)).status).toBe('waiting');
});

test('a signal reaches a later child of a run that had started, but no later run', async () => {
  const parent = await start('parent', 'd');
  await send(world.stack, 'ruled', 'd', { n: 1 });
  const later = await start('waiter', 'd');
  await approve(parent);
  expect(await resultOf(parent)).toEqual({ n: 1 });
  expect((await get(later)).status).toBe('waiting');
});

test('a broadcast reaches each run once, however many there are', async () => {
  const { stack } = world;
  const late = await start('late_listener', 'e');
  const replica = replicaOf(stack, 0);
  const goalJson = '{"key":"e"}';
  await Promise.all(Array.from({ length: 210 }, () => replica.start('listener', 0, { goalJson })));
  await send(stack, 'news', 'e', { n: 1 });
  await delivered(stack);
  expect(
    await stack.query(
      `SELECT status, revision, count(*)::int FROM runtime.runs WHERE route_id = 'listener' GROUP BY 1, 2`,
    ),
  ).toEqual([{ status: 'completed', revision: 2, count: 210 }]);

  expect(await approve(late)).toMatchObject({ status: 'waiting', outputs: { first: { n: 1 } } });
  await send(stack, 'news', 'e', { n: 2 });
  expect(await resultOf(late)).toEqual({ n: 2 });
});

test('an idempotency key belongs to one sender and one signal', async () => {
  const { stack } = world;
  const once = { idempotency_key: 'once' };
  const run = await start('waiter', 'f');
  const sends = [
    { a: 1, b: 2 },
    { b: 2, a: 1 },
  ].map((data) => send(stack, 'ruled', 'f', data, once));
  expect((await Promise.all(sends)).map(({ status }) => status)).toEqual([202, 202]);
  await resultOf(run);
  expect((await send(stack, 'ruled', 'f', { a: 1, b: 2 }, once)).status).toBe(202);
  expect(await storedData(stack, 'ruled')).toEqual([]);
  expect((await send(stack, 'ruled', 'f', { a: 2 }, once)).json.code).toBe(
    'IDEMPOTENCY_KEY_REUSED',
  );

  expect((await send(stack, 'news', 'f', {}, once)).status).toBe(202);
  const other = stack.as({ ...NETWORK, sub: 'network-2' });
  await other.post('/v1/signals', { signal: 'ruled', key: 'f', data: { a: 3 }, ...once });
  expect(await storedData(stack, 'ruled')).toEqual([{ a: 3 }]);
});

test("a webhook's signed bytes are stored once, under whichever id they come again", async () => {
  const { stack } = world;
  const webhook = { namespace: 'default', name: 'acquirer', signedDigest: 'ab12' };
  const request = { webhook, signal: 'ruled', key: 'hook', dataJson: '{"hook":1}' };
  const { peer } = replicaOf(stack, 0);
  for (const idempotencyKey of ['1', '2']) await peer.sendSignal({ ...request, idempotencyKey });
  expect(await stack.query(`SELECT sender FROM runtime.signals WHERE data LIKE '%hook%'`)).toEqual([
    { sender: 'webhook:acquirer' },
  ]);
});

test('a refused signal has its own error, and stores nothing', async () => {
  const { stack } = world;
  const rows = () => stack.query('SELECT count(*) FROM runtime.signal_receipts');
  const before = await rows();
  const refusals = [
    await send(stack, 'unheard_of', 'g'),
    await stack.as(TELLER).post('/v1/signals', { signal: 'ruled', key: 'g' }),
    await send(stack, 'ruled', 'g', { won: 'yes' }),
  ];
  expect(refusals.map(({ json }) => json.code)).toEqual([
    'UNKNOWN_SIGNAL',
    'WRONG_SENDER',
    'INVALID_SIGNAL',
  ]);
  expect(await rows()).toEqual(before);
});

test('unclaimed signals are bounded for each name, but do not keep out one that is awaited', async () => {
  const { stack } = world;
  const { peer, as } = replicaOf(stack, 0);
  const sendAs = (idempotencyKey: string, key = 'nobody') =>
    peer.sendSignal({
      caller: as(NETWORK),
      signal: 'crowded',
      key,
      dataJson: '{}',
      idempotencyKey,
    });
  for (const id of '12345') await sendAs(id);
  await expect(sendAs('6')).rejects.toMatchObject({ code: 'TOO_MANY_SIGNALS' });
  await sendAs('5');
  expect((await send(stack, 'news', 'nobody')).status).toBe(202);

  const run = await start('crowded_waiter', 'h');
  await sendAs('6', 'h');
  expect(await resultOf(run)).toEqual({});
  expect(await storedData(stack, 'crowded')).toHaveLength(5);
});

test('a signal is erased with the run that took it, and is in no log', async () => {
  const { stack } = world;
  const runs = [await start('waiter', 'secret-key'), await start('listener', 'secret-key')];
  for (const name of ['ruled', 'news']) await send(stack, name, 'secret-key', { a: 'secret-data' });
  const traces = () =>
    stack.query(`
      SELECT FROM runtime.events e WHERE e::text LIKE '%secret-%'
      UNION ALL SELECT FROM runtime.signals WHERE data LIKE '%secret-%'`);
  const digests = async () =>
    (await stack.query('SELECT count(digest)::int FROM runtime.signal_receipts'))[0].count;
  for (const run of runs) await ended(stack, run);
  const digestsBefore = await digests();
  expect(await traces()).toHaveLength(5);

  for (const { run_id } of runs) await stack.as(OPERATOR).post(`/v1/runs/${run_id}/erase`);
  expect(await traces()).toEqual([]);
  expect(await digests()).toBe(digestsBefore - 2);
  expect(stack.logs()).not.toMatch(/secret-(key|data)/);
  const { json } = await stack.as(AUDITOR).get(`/v1/runs/${runs[0].run_id}/events`);
  expect(json.events.at(-1).type).toBe('signal_received');
});

test('a signal stays in its namespace', async () => {
  const { stack } = world;
  const run = await start('waiter', 'i');
  const { peer, as } = replicaOf(stack, 0, 'cards');
  const request = { signal: 'ruled', key: 'i', dataJson: '{}', idempotencyKey: 'i' };
  await expect(peer.sendSignal({ caller: as(NETWORK), ...request })).rejects.toMatchObject({
    code: 'UNKNOWN_SIGNAL',
  });
  expect((await get(run)).status).toBe('waiting');
});

test('signals are counted as they are stored, taken and refused', async () => {
  const { stack } = world;
  const run = await start('late_waiter', 'k');
  const scrape = await addMeteredRuntime(stack);
  const { peer, as, move } = replicaOf(stack, 2);
  const request = { caller: as(NETWORK), key: 'k', dataJson: '{}', idempotencyKey: 'k' };
  await peer.sendSignal({ ...request, signal: 'ruled' });
  await expect(peer.sendSignal({ ...request, signal: 'crowded' })).rejects.toThrow('unclaimed');
  await move(run, 'approve', approver('a'));
  const counted = (await scrape()).matchAll(/signals_total{signal="(\w+)",outcome="(\w+)".*} 1/g);
  expect(Array.from(counted, ([, name, outcome]) => `${name} ${outcome}`)).toEqual([
    'ruled stored',
    'crowded refused',
    'ruled taken',
  ]);
});

test('once its keep has ended, a signal reaches no wait, and is deleted', async () => {
  const { stack } = world;
  const run = await start('brief_waiter', 'j');
  await send(stack, 'brief', 'j');
  await stack.clock.advance(DAY_MS);
  expect((await approve(run)).decision.reason).toBe('signal');
  await until(async () => (await storedData(stack, 'brief')).length === 0);
  expect(await storedData(stack, 'crowded')).toHaveLength(5);
  expect((await get(run)).status).toBe('waiting');
});
