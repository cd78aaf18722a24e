// One restore is declared, and the tests follow its hold from beginning to end.
import { InterlockClient } from '@interlock/client';
import { reservePorts } from '@interlock/dev-stack';
import { afterAll, expect, test } from 'vitest';
import { runCli, startStack, until } from '../harness';
import { DAY_MS, gate, OPERATOR, TELLER, yaml } from '../runtime/cast';
import { approve, HELD, PARENT, startBank, startTransfer, TOOLS, transferRoute } from './transfer';

const HOUR_MS = 3_600_000;
const ports = await reservePorts();
const metricsAt = `127.0.0.1:${await ports.take()}`;
const bank = await startBank();
const stack = await startStack({
  testClock: true,
  settings: { services: bank.services, namespaces: { cards: {} } },
  serviceEnv: { runtime: { INTERLOCK_METRICS_ADDRESS: metricsAt } },
  definitions: yaml(
    ...TOOLS,
    ...transferRoute(),
    ...transferRoute('timed', { timeout: '1d' }),
    ...PARENT,
    { route: 'nightly', stages: [gate('review')], result: '1' },
  ),
});
afterAll(async () => {
  await Promise.all([stack.stop(), bank.standIn.close()]);
  ports.release();
});

const operator = stack.as(OPERATOR);
const read = async ({ run_id }: any) => (await operator.get(`/v1/runs/${run_id}`)).json;
const heldNamespaces = async () =>
  (await (await fetch(`http://${metricsAt}/metrics`)).text()).match(/^interlock_restore_hold.*/gm);
const schedule = async () => (await operator.get('/v1/schedules')).json.schedules[0];

const [confirmed, lifted, untouched] = [
  await startTransfer(stack),
  await startTransfer(stack),
  await startTransfer(stack),
];
const [timed, parent] = [await startTransfer(stack, 'timed'), await startTransfer(stack, 'parent')];

test('a database that was never restored has no hold, and lifting changes nothing', async () => {
  expect((await operator.post('/v1/hold/lift')).json).toEqual({ held: false });
  expect(await heldNamespaces()).toBeNull();
});

test('a runtime that is running holds the next write once a restore is declared', async () => {
  const env = { DATABASE_URL: stack.databaseUrl };
  expect((await runCli(['hold', 'declare'], { env })).exitCode).toBe(0);
  const held = await approve(stack, confirmed);
  expect(held.decision).toMatchObject(HELD);
  expect((await approve(stack, lifted)).decision).toMatchObject(HELD);
  expect((await operator.move(held, 'confirm_done')).json.status).toBe('completed');
  expect(bank.sentBy(confirmed)).toEqual(['debit']);

  const { events } = (await operator.get(`/v1/runs/${confirmed.run_id}/events`)).json;
  expect(events.slice(-4)).toMatchObject([
    { type: 'restored', data: { cause: 'declared' } },
    { type: 'moved', move: 'approve' },
    { type: 'call_withheld', step: 'credit', failure: HELD.failure },
    { type: 'moved', move: 'confirm_done' },
  ]);
});

test('a run that starts afterwards is not held', async () => {
  expect((await approve(stack, await startTransfer(stack))).status).toBe('completed');
});

test('a child start and the compensation after a timeout are held, and no tick starts', async () => {
  expect(await approve(stack, parent)).toMatchObject({ decision: HELD });
  await stack.apply(
    yaml({ schedule: 'hourly', route_id: 'nightly', cron: '0 * * * *', zone: 'UTC', goal: {} }),
  );
  await stack.clock.advance(DAY_MS);
  await operator.waitFor(timed.run_id, ({ decision }) => decision?.reason === HELD.reason);
  expect(bank.sentBy(timed)).toEqual(['debit']);
  expect((await read(parent)).children ?? []).toEqual([]);
  expect(await schedule()).toMatchObject({ paused: true, paused_by: 'hold:restore' });
});

test('a batch neither sends a held call nor upgrades a held run', async () => {
  await stack.apply(yaml(...TOOLS, ...transferRoute('transfer', {}, '2')));
  const skipped = async (run: any, batch: object) => {
    const runs = { filter: { route_id: 'transfer' }, run_ids: [run.run_id] };
    const { json } = await operator.post('/v1/batches', { ...batch, ...runs });
    const get = async () => (await operator.get(`/v1/batches/${json.batch_id}`)).json;
    return until(async () => (await get()).skipped_runs?.[0]?.code);
  };
  expect(await skipped(lifted, { action: 'retry' })).toBe('OUTCOME_UNKNOWN');
  expect(await skipped(untouched, { action: 'upgrade', to_version: 2 })).toBe('NEEDS_OPERATOR');
});

test('the hold shows to every member, in the command line and in a metric', async () => {
  const { json: hold } = await stack.as(TELLER).get('/v1/hold');
  expect(Object.keys(hold)).toEqual(['held', 'hold_id', 'cause', 'found_at']);
  expect((await stack.cli(['hold'])).stdout).toMatch(/declared.*\n.*are held.*\n.*held call: 3/);
  expect(await heldNamespaces()).toHaveLength(2);
});

test('only a person who operates the namespace lifts it, and only the hold that they name', async () => {
  const lift = async (caller: object, body = {}) =>
    (await stack.as(caller as any).post('/v1/hold/lift', body)).json.code;
  expect(await lift(TELLER)).toBe('FORBIDDEN');
  expect(await lift({ ...OPERATOR, human: false })).toBe('ACTOR_MISMATCH');
  expect(await lift(OPERATOR, { hold_id: '1' })).toBe('NOT_FOUND');
  expect((await stack.cli(['hold', 'lift', '--namespace', 'cards'])).stdout).toContain('is lifted');
  expect(await heldNamespaces()).toEqual([expect.not.stringContaining('cards')]);
  expect((await read(lifted)).decision).toMatchObject(HELD);
});

test('the lift sends held calls, but undoes nothing for a run that timed out meanwhile', async () => {
  const client = new InterlockClient({ address: stack.grpc, token: await stack.token(OPERATOR) });
  const { holdId = '' } = await client.getHold();
  expect(await client.liftHold({ holdId })).toMatchObject({ held: false, liftedBy: OPERATOR.sub });
  client.close();

  await operator.waitFor(lifted.run_id, ({ status }) => status === 'completed');
  await operator.waitFor(parent.run_id, ({ children }) => children?.length === 1);
  const still = await operator.waitFor(timed.run_id, ({ warning }) => warning);
  expect(still.decision).toMatchObject(HELD);
  expect((await approve(stack, await read(untouched))).status).toBe('completed');
  expect([lifted, untouched, timed].map(bank.sentBy)).toEqual([
    ['debit', 'credit'],
    ['debit', 'credit'],
    ['debit'],
  ]);
  expect(await heldNamespaces()).toBeNull();
});

test('the ticks of the hold never start, and the next one does', async () => {
  const { next_at } = await schedule();
  expect(Date.parse(next_at)).toBeGreaterThan(stack.clock.now() - 60_000);
  expect(Date.parse(next_at)).toBeLessThanOrEqual(stack.clock.now() + HOUR_MS);
  await stack.clock.advance(Math.max(0, Date.parse(next_at) - stack.clock.now()) + 60_000);
  expect((await until(async () => (await schedule()).last_tick)).scheduled_at).toBe(next_at);
  expect((await operator.get('/v1/runs?route_id=nightly')).json.runs).toHaveLength(1);
});
