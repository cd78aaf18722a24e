import { expect, test } from 'vitest';
import { until } from '../harness';
import { DELIVERIES, holdJobs, inOrder, TIMERS } from './race-control';
import { delivered, ended, NETWORK, send, signal, storedData, waitFor } from './signalling';
import {
  abandonJobs,
  approver,
  call,
  DAY_MS,
  eventTypes,
  gate,
  jobsOf,
  OPERATOR,
  replicaOf,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const waiter = (id: string, timeout: string, before: object[] = []) => ({
  route: id,
  stages: [...before, waitFor('ruled', { timeout, on_timeout: 'reject' })],
  result: 'outputs.ruling',
});

const world = useWorld({
  runtimes: 2,
  testClock: true,
  definitions: yaml(
    signal('ruled'),
    signal('withdrawn'),
    tool('pay'),
    waiter('one_day', '1d'),
    waiter('patient', '3650d'),
    waiter('late_waiter', '3650d', [gate('review')]),
    {
      route: 'payer',
      stages: [
        call('pay', {
          side_effect: true,
          gate: { interrupt: [{ signal: 'withdrawn', key: 'goal.key', next: 'reject' }] },
        }),
      ],
      result: 'outputs.pay',
    },
  ),
});

const on = (index: number) => replicaOf(world.stack, index);
const start = (route: string, key: string, index = 0) =>
  on(index).start(route, 0, { goalJson: JSON.stringify({ key }) });
const statusOf = async (run: any) => (await ended(world.stack, run)).status;
const resultOf = async (run: any) => (await ended(world.stack, run)).result;
const approve = (run: any, index = 0) => on(index).move(run, 'approve', approver('a'));
const isStored = async (data: object) =>
  (await storedData(world.stack, 'ruled')).some((d) => JSON.stringify(d) === JSON.stringify(data));

test.each(['signal', 'wait'])(
  'a signal meets a wait that opens with it: %s first',
  async (first) => {
    const { stack } = world;
    const run = await start('late_waiter', first);
    const sides = [() => send(stack, 'ruled', first, { first }), () => approve(run)];
    await inOrder(stack, ...(first === 'signal' ? sides : sides.reverse()));
    expect(await resultOf(run)).toEqual({ first });
  },
);

test('an interrupt that is stored just before an approval commits stops the call', async () => {
  const { stack, bank } = world;
  const run = await start('payer', 'a');
  const [, approval] = await inOrder(
    stack,
    () => send(stack, 'withdrawn', 'a'),
    () => stack.as(approver('a')).move(run, 'approve'),
  );
  expect(approval.json.code).toBe('DECISION_CLOSED');
  expect(await statusOf(run)).toBe('rejected');
  expect(bank.requests).toEqual([]);
});

test('an interrupt that is stored just after the call is committed is left unclaimed', async () => {
  const { stack, bank } = world;
  const run = await start('payer', 'b');
  await inOrder(
    stack,
    () => approve(run),
    () => send(stack, 'withdrawn', 'b', { late: true }),
  );
  expect(await statusOf(run)).toBe('completed');
  expect(bank.requests).toHaveLength(1);
  expect(await storedData(stack, 'withdrawn')).toEqual([{ late: true }]);
});

test('two waits that open on two replicas at once do not both take one signal', async () => {
  const { stack } = world;
  const runs = [await start('late_waiter', 'c', 0), await start('late_waiter', 'c', 1)];
  await send(stack, 'ruled', 'c', { c: 1 });
  const moved = await inOrder(stack, ...runs.map((run, index) => () => approve(run, index)));
  expect(moved.map(({ status }) => status).sort()).toEqual(['completed', 'waiting']);
  await send(stack, 'ruled', 'c', { c: 2 });
  expect((await Promise.all(runs.map(resultOf))).map(({ c }) => c).sort()).toEqual([1, 2]);
});

test('a signal that was stored in time beats the timeout, even if it is delivered later', async () => {
  const { stack } = world;
  const run = await start('one_day', 'd');
  await holdJobs(stack, DELIVERIES);
  await send(stack, 'ruled', 'd', { d: 1 });
  await stack.clock.advance(40 * DAY_MS);
  expect(await resultOf(run)).toEqual({ d: 1 });
});

test('a signal that comes after a timeout that has not fired yet goes to the next wait', async () => {
  const { stack } = world;
  const release = await holdJobs(stack, TIMERS);
  const [overdue, next] = [await start('one_day', 'e'), await start('patient', 'e')];
  await stack.clock.advance(DAY_MS);
  await send(stack, 'ruled', 'e', { e: 1 });
  expect(await resultOf(next)).toEqual({ e: 1 });
  await release();
  expect(await statusOf(overdue)).toBe('rejected');
});

test('a signal that a cancel has beaten goes to the next wait', async () => {
  const { stack } = world;
  const [cancelled, next] = [await start('patient', 'f'), await start('patient', 'f')];
  await inOrder(
    stack,
    () => on(0).cancel(cancelled.run_id),
    () => send(stack, 'ruled', 'f', { f: 1 }),
  );
  expect(await resultOf(next)).toEqual({ f: 1 });
  expect(await eventTypes(stack, cancelled.run_id)).toEqual(['started', 'cancel_requested']);
});

test('a signal is left to an older wait, and goes on if that run is parked', async () => {
  const { stack } = world;
  const [older, newer] = [await start('patient', 'g'), await start('late_waiter', 'g')];
  const release = await holdJobs(stack, DELIVERIES);
  await send(stack, 'ruled', 'g', { g: 1 });
  expect((await approve(newer)).status).toBe('waiting');
  // As if this delivery had crashed one replica after another.
  await stack.query(`
    DELETE FROM runtime_jobs.job WHERE id = (
      SELECT id FROM runtime_jobs.job WHERE data->>'kind' = 'signals' ORDER BY created_on DESC LIMIT 1);
    UPDATE runtime_jobs.job SET retry_count = 20 WHERE data->>'kind' = 'signals'`);
  await release();
  expect(await resultOf(newer)).toEqual({ g: 1 });

  await send(stack, 'ruled', 'g', { g: 2 });
  const parked = (await stack.as(OPERATOR).get(`/v1/runs/${older.run_id}`)).json;
  expect(parked.decision.failure.code).toBe('RUN_PARKED');
  expect(await isStored({ g: 2 })).toBe(true);
  await stack.as(OPERATOR).move(parked, 'retry');
  expect(await resultOf(older)).toEqual({ g: 2 });
});

test('in a crowd of signals, waits, cancels and timeouts with a kill, none is lost or taken twice', async () => {
  const { stack } = world;
  let seed = 15;
  const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const keys = ['k0', 'k1', 'k2'];
  const routes = ['one_day', 'patient', 'late_waiter', 'late_waiter'];
  const runs = await Promise.all(
    Array.from({ length: 90 }, (_, n) => start(routes[random(4)], keys[n % 3], n % 2)),
  );
  const sendOn = (index: number, crowd: number, key: string) =>
    on(index).peer.sendSignal({
      caller: on(index).as(NETWORK),
      signal: 'ruled',
      key,
      dataJson: JSON.stringify({ crowd }),
      idempotencyKey: `crowd-${crowd}`,
    });
  const acts = runs.flatMap((run, n) => [
    ...(n < 75 ? [(index: number) => sendOn(index, n, keys[n % 3])] : []),
    ...(run.route_id === 'late_waiter' ? [(index: number) => approve(run, index)] : []),
    ...(random(5) === 0 ? [(index: number) => on(index).cancel(run.run_id)] : []),
  ]);
  const shuffled = acts.map((act) => ({ act, place: random(1000), index: random(2) }));
  shuffled.sort((a, b) => a.place - b.place);
  // What the killed replica did not answer is repeated on the other. A refusal is an answer.
  const perform = ({ act, index }: (typeof shuffled)[number]) =>
    act(index)
      .catch(() => act(0))
      .catch(({ code }) => expect(code).toMatch(/DECISION_CLOSED|INVALID_MOVE/));
  await Promise.all([...shuffled.splice(0, 40).map(perform), stack.clock.advance(DAY_MS)]);
  const performing = shuffled.map(perform);
  await performing[10];
  await stack.runtimes[1].kill();
  await Promise.all(performing);
  await abandonJobs(stack);
  await delivered(stack);

  const numbers = await stack.query(`
    SELECT substring(data FROM 'crowd\\D*(\\d+)')::int AS n FROM (
      SELECT data FROM runtime.signals
      UNION ALL SELECT payload FROM runtime.events WHERE facts LIKE '%"signal_received"%'
    ) everywhere WHERE data LIKE '%crowd%' ORDER BY n`);
  expect(numbers.map(({ n }) => n)).toEqual([...Array(75).keys()]);
  const undelivered = await stack.query(`
    SELECT FROM runtime.signals s JOIN runtime.subscriptions w USING (topic)
    WHERE closes_at > arrived_at AND data LIKE '%crowd%'`);
  expect(undelivered).toEqual([]);
  const waits = await stack.query(`
    SELECT (SELECT count(*) FROM runtime.subscriptions) AS subscribed,
      (SELECT count(*) FROM runtime.runs WHERE reason = 'signal') AS waiting`);
  expect(waits[0].subscribed).toBe(waits[0].waiting);
});

test('a signal that was accepted is delivered after every replica was killed', async () => {
  const { stack } = world;
  const run = await start('patient', 'h');
  const release = await holdJobs(stack, DELIVERIES);
  expect((await send(stack, 'ruled', 'h', { h: 1 })).status).toBe(202);
  await stack.runtimes[0].kill();
  await release();
  await stack.runtimes[1].start();
  await until(async () => (await jobsOf(stack, run.run_id)).length === 0);
  expect((await stack.as(TELLER).waitFor(run.run_id)).result).toEqual({ h: 1 });
});
