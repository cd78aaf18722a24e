import { InterlockClient } from '@interlock/client';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { completion, startStack, startStandIn, until } from '../harness';
import { APPROVER, PAYOUT, settingsFor, TELLER } from './payout';

const world = await startStandIn();
const stack = await startStack({
  settings: settingsFor(world.url),
  definitions: PAYOUT,
  runtimes: 2,
});
const clientOf = (identity) =>
  new InterlockClient({
    address: stack.grpc,
    token: () => stack.token(identity),
    timeoutMs: 90_000,
  });
const [teller, approver] = [clientOf(TELLER), clientOf(APPROVER)];

beforeEach(() => {
  world.reset();
  world.on('*', { json: {} }).on('POST /chat/completions', completion('Paid.'));
});
afterAll(async () => {
  for (const client of [teller, approver]) client.close();
  await Promise.all([stack.stop(), world.close()]);
});

async function rested(run) {
  while (run.status === 'running') run = await teller.getRun({ runId: run.runId, waitSeconds: 30 });
  return run;
}
const startPayout = async (account) =>
  rested(await teller.startRun({ routeId: 'payout', goal: { account } }));
const approve = ({ runId, decision }) =>
  approver.submitMove({ runId, decisionId: decision.id, move: 'approve' });

test('a missing run or route is NOT_FOUND through every hop', async () => {
  await expect(teller.getRun({ runId: crypto.randomUUID() })).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
  await expect(teller.startRun({ routeId: 'absent', goal: {} })).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
});

test('SIGTERM during a write lets it finish and be recorded, and an open watch goes on', async () => {
  let release;
  world.on('POST /payments', () => new Promise((resolve) => (release = resolve)));
  const waiting = await startPayout('held');
  const watched: any[] = [];
  const watching = (async () => {
    for await (const update of teller.watchRun({ runId: waiting.runId })) watched.push(update);
  })();
  await until(() => watched.length > 0);
  const approving = approve(waiting);
  await world.waitFor('POST /payments');

  const stopping = Promise.all(stack.runtimes.map((runtime) => runtime.stop()));
  await until(() => stack.logs('runtime').match(/"msg":"draining"/g)?.length === 2);
  release({ json: { paid: true } });
  await stopping;
  expect(world.received('POST /chat/completions')).toEqual([]);
  expect(stack.logs('runtime')).not.toMatch(/"level":"(error|fatal)"/);
  expect(await stack.query(`SELECT 1 FROM runtime_jobs.job WHERE state = 'active'`)).toEqual([]);

  await Promise.all(stack.runtimes.map((runtime) => runtime.start()));
  await Promise.all([watching, approving]);
  expect(watched.at(-1).run.status).toBe('completed');
  expect(JSON.parse(watched.at(-1).run.outputsJson.pay)).toEqual({ paid: true });
  expect(world.received('POST /payments')).toHaveLength(1);
  const numbers = watched.flatMap(({ event }) => event?.seq ?? []);
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));
});

test('a rolling restart of every service under load fails no call and pays nothing twice', async () => {
  const paid: string[] = [];
  let isRolling = true;
  async function keepPaying(worker) {
    for (let turn = 0; isRolling && turn < 10_000; turn++) {
      const account = `${worker}-${turn}`;
      expect((await rested(await approve(await startPayout(account)))).status).toBe('completed');
      paid.push(account);
    }
  }
  const load = Promise.all([1, 2, 3, 4].map(keepPaying));
  async function roll() {
    for (const service of [stack.catalogue, stack.hydrator, ...stack.runtimes, stack.frontDoor]) {
      await service.restart();
      const before = paid.length;
      await until(() => paid.length >= before + 4);
    }
  }
  await Promise.race([load, roll()]).finally(() => (isRolling = false));
  await load;
  expect(
    world
      .received('POST /payments')
      .map(({ json }) => json.account)
      .sort(),
  ).toEqual(paid.sort());
}, 240_000);
