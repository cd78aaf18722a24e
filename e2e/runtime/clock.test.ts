import { expect, test } from 'vitest';
import { until } from '../harness';
import {
  approver,
  call,
  DAY_MS,
  eventTypes,
  gate,
  heldReply,
  jobsOf,
  replicaOf,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const HOUR_MS = 3_600_000;

const world = useWorld({
  runtimes: 2,
  testClock: true,
  definitions: yaml(
    tool('look', 'read', { retry: { within: '1d', backoff: '1h', max_backoff: '1h' } }),
    tool('pay', 'write', { timeout: '2m' }),
    ...route('looker', [call('look')]),
    ...route('payer', [call('pay')]),
    ...route('three_days', [gate('review', { timeout: '3d' }), call('pay')]),
    ...route('four_days', [gate('review', { timeout: '4d' }), call('pay')]),
    ...route('limited', [gate('review')], { limits: { timeout: '7d' } }),
  ),
});

const ended = ({ run_id }: any) =>
  world.stack.as(TELLER).waitFor(run_id, ({ status }) => !/running|waiting/.test(status));

test('a jump of three days fires a gate of 3d, and not one of 4d', async () => {
  const { stack } = world;
  const [first, second] = [replicaOf(stack, 0), replicaOf(stack, 1)];
  const [due, notDue] = [await first.start('three_days'), await second.start('four_days')];
  await stack.clock.advance(3 * DAY_MS);

  const run = await ended(due);
  expect(run.chain.at(-1)).toMatchObject({ transition: 'review', move: 'timeout' });
  expect(Date.parse(run.updated_at) - Date.parse(run.created_at)).toBeGreaterThanOrEqual(
    3 * DAY_MS,
  );
  expect(await jobsOf(stack, notDue.run_id)).toEqual([{ name: 'timers', state: 'created' }]);
  await first.move(notDue, 'approve', approver('a'));
  expect((await ended(notDue)).status).toBe('completed');
});

test('a backoff of an hour is a deferred job, which a jump makes due', async () => {
  const { stack, bank } = world;
  bank.on('POST /look', { status: 503 }, {});
  const run = await replicaOf(stack, 0).start('looker');
  await until(async () => (await jobsOf(stack, run.run_id))[0].name === 'timers');
  await stack.clock.advance(HOUR_MS);
  expect((await ended(run)).status).toBe('completed');
  expect(bank.requests).toHaveLength(2);
});

test('a jump expires no lease, so a write in flight is recorded by its own replica', async () => {
  const { stack, bank } = world;
  const replica = replicaOf(stack, 0);
  const paying = heldReply();
  bank.on('POST /pay', paying.answer);
  const [payer, timed] = [await replica.start('payer'), await replica.start('three_days')];
  await bank.waitFor('POST /pay');
  await stack.clock.advance(20 * DAY_MS);

  const leases = await stack.query(
    `SELECT retry_count AS attempt,
       runtime_jobs.job_now() < least(heartbeat_on + heartbeat_seconds * interval '1s',
         started_on + expire_seconds * interval '1s') AS alive
     FROM runtime_jobs.job WHERE data->>'run' = $1`,
    [payer.run_id],
  );
  expect(leases).toEqual([{ attempt: 0, alive: true }]);
  await ended(timed);
  paying.release();
  expect((await ended(payer)).status).toBe('completed');
  expect(await eventTypes(stack, payer.run_id)).not.toContain('worker_lost');
  expect(bank.requests).toHaveLength(1);
});

test("a jump while every replica is down fires a route's timeout after the restart", async () => {
  const { stack } = world;
  const run = await replicaOf(stack, 0).start('limited');
  await Promise.all(stack.runtimes.map((runtime) => runtime.kill()));
  await stack.clock.advance(7 * DAY_MS);
  await stack.runtimes[1].start();
  await until(async () => (await jobsOf(stack, run.run_id)).length === 0);
  expect((await replicaOf(stack, 1).get(run.run_id)).status).toBe('failed');
  expect(await eventTypes(stack, run.run_id)).toEqual(['started', 'timer_fired']);
});
