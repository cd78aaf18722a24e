import { setTimeout as sleep } from 'node:timers/promises';
import { convert } from '@interlock/messages';
import { expect, test } from 'vitest';
import { until } from '../harness';
import {
  ageHeartbeats,
  approver,
  call,
  DAY_MS,
  eventTypes,
  gate,
  heldReply,
  jobsOf,
  OPERATOR,
  replicaOf,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const HEARTBEAT_MS = 10_000;

const world = useWorld({
  runtimes: 2,
  testClock: true,
  settings: { runtime: { drain_timeout: '4s' } },
  definitions: yaml(
    tool('look', 'read', { timeout: '2m' }),
    tool('pay', 'write', { timeout: '2m' }),
    tool('notify'),
    tool('refund'),
    ...route('looked_up', [call('look'), call('notify')]),
    ...route('paid', [call('pay', { compensate: 'refund' }), call('notify')]),
    ...route('many', [call('notify', { for_each: 'goal.items', concurrency: 32 })], {
      limits: { max_steps: 2000 },
    }),
    ...route('hurried', [gate('review', { timeout: '1s' }), call('pay')]),
    ...route('patient', [gate('review', { timeout: '2d' }), call('pay')]),
  ),
});

const replicas = () => [replicaOf(world.stack, 0), replicaOf(world.stack, 1)];

test('a slow call is made once while its replica lives, and a thawed replica does no more', async () => {
  const { stack, bank } = world;
  const [first, second] = replicas();
  const slow = heldReply({ json: { from: 'the frozen replica' } });
  bank.on('POST /look', slow.answer, { json: { from: 'the second replica' } });
  const { run_id } = await first.start('looked_up');
  await bank.waitFor('POST /look');
  // Heartbeats keep real time, so only a real wait shows that they are sent.
  await sleep(HEARTBEAT_MS + 2500);
  expect(bank.requests).toHaveLength(1);

  stack.runtimes[0].freeze();
  slow.release();
  await ageHeartbeats(stack);
  const run = await second.get(run_id, 25_000).finally(() => stack.runtimes[0].thaw());
  expect(run).toMatchObject({
    status: 'completed',
    outputs: { look: { from: 'the second replica' } },
  });

  const history = await eventTypes(stack, run_id);
  await until(() => stack.logs('runtime').includes('another replica has taken a run over'));
  expect(await eventTypes(stack, run_id)).toEqual(history);
  expect(history.slice(0, 4)).toEqual(['started', 'call_sent', 'worker_lost', 'call_sent']);
  expect(bank.requests.map(({ path }) => path)).toEqual(['/look', '/look', '/notify']);
  expect(new Set(bank.received('POST /look').map((r) => r.headers['idempotency-key'])).size).toBe(
    1,
  );
});

test('after kill -9, a read is sent again and a write waits for an operator', async () => {
  const { stack, bank } = world;
  const [first] = replicas();
  bank.on('POST /look', 'hang', {}).on('POST /pay', 'hang');
  const [reading, paying] = [await first.start('looked_up'), await first.start('paid')];
  await Promise.all([bank.waitFor('POST /look'), bank.waitFor('POST /pay')]);
  await stack.runtimes[0].kill();

  const operator = stack.as(OPERATOR);
  expect((await operator.waitFor(reading.run_id)).status).toBe('completed');
  const unsure = await operator.waitFor(paying.run_id);
  expect(unsure.decision.reason).toBe('outcome_unknown');
  expect((await operator.move(unsure, 'confirm_done')).json.status).toBe('completed');
  expect(bank.received('POST /pay')).toHaveLength(1);
  await stack.runtimes[0].start();
});

test.each([0, 900, 1000])(
  'of twenty moves over two replicas, %i ms into a gate of 1 s, at most one wins',
  async (delay) => {
    const { stack, bank } = world;
    const both = replicas();
    const run = await both[0].start('hurried', 10_000);
    const movesAt = Date.parse(run.decision.opened_at) + delay;
    await stack.clock.advance(Math.max(0, movesAt - stack.clock.now()));
    const moves = await Promise.allSettled(
      Array.from({ length: 20 }, (_, n) =>
        both[n % 2].move(run, n % 3 ? 'approve' : 'reject', approver(String(n))),
      ),
    );
    const ended = await stack
      .as(TELLER)
      .waitFor(run.run_id, (now) => /completed|rejected/.test(now.status));

    const history = await eventTypes(stack, run.run_id);
    expect(history.filter((type) => type === 'moved' || type === 'timer_fired')).toHaveLength(1);
    const refusals = moves.flatMap((move) =>
      move.status === 'rejected' ? [move.reason.code] : [],
    );
    expect(refusals).toEqual(Array(history.includes('moved') ? 19 : 20).fill('DECISION_CLOSED'));
    expect(bank.requests).toHaveLength(ended.status === 'completed' ? 1 : 0);
    await until(async () => (await jobsOf(stack, run.run_id)).length === 0);
  },
);

test('a waiting run holds only its timer, and an ended one no job at all', async () => {
  const { stack } = world;
  const [first, second] = replicas();
  const run = await first.start('patient', 10_000);
  expect(await jobsOf(stack, run.run_id)).toEqual([{ name: 'timers', state: 'created' }]);
  await second.move(run, 'approve', approver('a'));
  expect((await first.get(run.run_id, 20_000)).status).toBe('completed');
  expect(await jobsOf(stack, run.run_id)).toEqual([]);
});

test('a gate times out with nobody looking', async () => {
  const { run_id } = await replicas()[0].start('patient');
  await world.stack.clock.advance(2 * DAY_MS);
  const run = await world.stack.as(TELLER).waitFor(run_id, (now) => now.status === 'rejected');
  expect(run.chain.at(-1)).toMatchObject({ transition: 'review', move: 'timeout' });
});

test('a cancel through another replica lets the write in flight be recorded, then undoes it', async () => {
  const { stack, bank } = world;
  const [first, second] = replicas();
  const paying = heldReply({ json: { paid: true } });
  bank.on('POST /pay', paying.answer);
  const { run_id } = await first.start('paid');
  await bank.waitFor('POST /pay');
  expect((await second.cancel(run_id)).status).toBe('running');
  paying.release();

  expect(await second.get(run_id, 20_000)).toMatchObject({
    status: 'cancelled',
    outputs: { pay: { paid: true } },
  });
  expect(bank.requests.map(({ path }) => path)).toEqual(['/pay', '/refund']);
  expect(await eventTypes(stack, run_id)).not.toContain('worker_lost');
});

test('a cancel through another replica hangs up on a read', async () => {
  const [first, second] = replicas();
  world.bank.on('POST /look', 'hang');
  const { run_id } = await first.start('looked_up');
  const request = await world.bank.waitFor('POST /look');
  expect((await second.cancel(run_id, 20_000)).status).toBe('cancelled');
  await request.closed;
  await until(async () => (await jobsOf(world.stack, run_id)).length === 0);
});

test('a cancel through another replica stops a fan-out whose holder never pauses', async () => {
  const [first, second] = replicas();
  const goalJson = JSON.stringify({ items: Array(1000).fill(1) });
  const { run_id } = await first.start('many', 0, { goalJson });
  await world.bank.waitFor('POST /notify');
  expect((await second.cancel(run_id, 20_000)).status).toBe('cancelled');
  expect(world.bank.requests.length).toBeLessThan(1000);
});

test('a watch on another replica gets every event once, in order, and then the end', async () => {
  const [first, second] = replicas();
  const looking = heldReply();
  world.bank.on('POST /look', looking.answer);
  const { run_id: runId } = await first.start('looked_up');
  const seqs = [];
  let status;
  for await (const reply of second.peer.watchRun({ caller: second.as(TELLER), runId, after: 1 })) {
    const update = convert.runUpdate.toView(reply);
    if (update.event) seqs.push(update.event.seq);
    else status = update.run.status;
    looking.release();
  }
  expect({ seqs, status }).toEqual({ seqs: [2, 3, 4, 5, 6, 7], status: 'completed' });
});

test('twenty starts with one key over two replicas make one run', async () => {
  const both = replicas();
  const runs = await Promise.all(
    Array.from({ length: 20 }, (_, n) =>
      both[n % 2].start('paid', 20_000, { idempotencyKey: 'k' }),
    ),
  );
  expect(new Set(runs.map((run) => `${run.run_id} ${run.status}`))).toEqual(
    new Set([`${runs[0].run_id} completed`]),
  );
  expect(world.bank.received('POST /pay')).toHaveLength(1);
});

test('on SIGTERM a write finishes and is recorded, and the next step is left to another replica', async () => {
  const { stack, bank } = world;
  const [first, second] = replicas();
  const paying = heldReply();
  bank.on('POST /pay', paying.answer).on('POST /look', 'hang', {});
  const [paid, stuck] = [await first.start('paid'), await first.start('looked_up')];
  await Promise.all([bank.waitFor('POST /pay'), bank.waitFor('POST /look')]);
  stack.runtimes[1].freeze();
  const stopped = stack.runtimes[0].stop();
  await until(() => stack.logs('runtime').includes('draining'));
  paying.release();
  await stopped;
  const queued = [{ name: 'runs', state: 'created' }];
  expect(await jobsOf(stack, paid.run_id).finally(() => stack.runtimes[1].thaw())).toEqual(queued);

  for (const { run_id } of [paid, stuck]) {
    expect((await second.get(run_id, 20_000)).status).toBe('completed');
    expect(await eventTypes(stack, run_id)).not.toContain('worker_lost');
  }
  expect(bank.received('POST /pay')).toHaveLength(1);
});
