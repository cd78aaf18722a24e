import { verifyExport } from '@interlock/history';
import { expect, test } from 'vitest';
import { until } from '../harness';
import { ended, send, signal, waitFor } from './signalling';
import {
  addMeteredRuntime,
  approver,
  AUDITOR,
  call,
  DAY_MS,
  eventTypes,
  gate,
  heldReply,
  jobsOf,
  OPERATOR,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const HOUR_MS = 3_600_000;
const SUPERVISOR = { sub: 'supervisor-1', human: true, roles: ['supervisor'] };

const route = (id: string, stages: object[], more = {}) => ({
  route: id,
  stages,
  result: 'goal.key',
  ...more,
});
const deadline = (id: string, hours: number) => ({
  at: `run.started_at + duration('${hours}h')`,
  do: { id, tool: 'pay' },
});
const poll = {
  until: 'outputs.look.done',
  every: '1h',
  timeout: '30d',
  wake: { signal: 'settled', key: 'goal.key' },
  interrupt: [{ signal: 'withdrawn', key: 'goal.key', next: 'reject' }],
};

const world = useWorld(({ bank }) => ({
  runtimes: 2,
  testClock: true,
  settings: {
    services: { bank: { url: bank.url } },
    callback: { service: 'bank', path: '/callback', secret: 'a-secret-of-thirty-two-characters' },
  },
  definitions: yaml(
    signal('settled'),
    signal('withdrawn'),
    tool('look', 'read'),
    tool('pay'),
    tool('nudge'),
    route('sleeper', [{ id: 'cool_off', wait: { for: '3650d' } }]),
    route('poller', [call('look', { poll })]),
    route('promising', [waitFor('settled')], {
      deadlines: [deadline('first', 24), deadline('second', 48)],
    }),
    route('reminding', [
      gate('review', { remind: [{ after: '2d', notify: 'nudge', add_roles: ['supervisor'] }] }),
    ]),
  ),
}));

const start = async (id: string, key: string) =>
  (await world.stack.as(TELLER).start(id, { key })).json;

/** Resolves once the run is only rows again, after this many requests. */
async function rests(run: any, request: string, count: number): Promise<void> {
  await world.bank.waitFor(request, count);
  await until(async () => (await jobsOf(world.stack, run.run_id))[0]?.name === 'timers');
}

async function callbacksOf({ run_id }: any): Promise<string[]> {
  const sql = `SELECT FROM runtime_jobs.job WHERE name = 'callbacks'`;
  await until(async () => (await world.stack.query(sql)).length === 0);
  return world.bank
    .received('POST /callback')
    .map(({ json }) => json)
    .filter((body) => body.run_id === run_id)
    .sort((a, b) => a.seq - b.seq)
    .map(({ status, decision }) => decision?.reason ?? status);
}

async function inboxesWith({ run_id }: any, people: { sub: string }[]): Promise<string[]> {
  const lists = await Promise.all(
    people.map((person) => world.stack.as(person).get('/v1/runs?awaiting=me')),
  );
  return people
    .filter((_, index) => lists[index].json.runs.some((run) => run.run_id === run_id))
    .map(({ sub }) => sub);
}

test('a poll holds no lease between its reads, is woken by a signal, and sends one callback', async () => {
  const { stack, bank } = world;
  bank.on('POST /look', ...[false, false, true].map((done) => ({ json: { done } })));
  const run = await start('poller', 'a');
  expect(run).toMatchObject({ status: 'waiting', decision: { reason: 'poll' } });
  await rests(run, 'POST /look', 1);
  await stack.clock.advance(HOUR_MS);
  await rests(run, 'POST /look', 2);
  await send(stack, 'settled', 'a');
  expect((await ended(stack, run)).status).toBe('completed');
  expect(await callbacksOf(run)).toEqual(['poll', 'completed']);
});

test('an interrupt ends a poll while its read is in flight', async () => {
  const { stack, bank } = world;
  bank.on('POST /look', { json: { done: false } }, 'hang');
  const run = await start('poller', 'b');
  await stack.clock.advance(HOUR_MS);
  const read = await bank.waitFor('POST /look', 2);
  await send(stack, 'withdrawn', 'b');
  expect((await ended(stack, run)).status).toBe('rejected');
  await read.closed;
});

test('deadlines call once each beside a wait, which a signal during such a call still ends', async () => {
  const { stack, bank } = world;
  const paying = heldReply();
  bank.on('POST /pay', {}, paying.answer);
  const run = await start('promising', 'c');
  await stack.clock.advance(DAY_MS);
  await rests(run, 'POST /pay', 1);
  await stack.clock.advance(DAY_MS);
  await bank.waitFor('POST /pay', 2);
  await send(stack, 'settled', 'c');
  paying.release();
  expect((await ended(stack, run)).status).toBe('completed');
  expect(bank.received('POST /pay')).toHaveLength(2);
  expect(await callbacksOf(run)).toEqual(['signal', 'completed']);
});

test('a claimed decision is only in the inbox of its claimant, until it is released or an hour passes', async () => {
  const { stack } = world;
  const people = [approver('a'), approver('b')];
  const run = await start('reminding', 'd');
  const act = (by: object, action: string) =>
    stack.as(by as any).post(`/v1/runs/${run.run_id}/${action}`, { decision_id: run.decision.id });
  expect((await act(people[0], 'claim')).status).toBe(200);
  expect(await inboxesWith(run, people)).toEqual(['approver-a']);
  const sql = 'SELECT FROM runtime.deciders WHERE run_id = $1 AND barred_now IS NOT NULL';
  expect(await stack.query(sql, [run.run_id])).toHaveLength(1);
  expect((await act(people[1], 'claim')).json.code).toBe('CLAIMED');
  expect((await stack.as(people[1]).move(run, 'approve')).json.code).toBe('CLAIMED');
  await act(OPERATOR, 'release');
  expect(await inboxesWith(run, people)).toEqual(['approver-a', 'approver-b']);

  await act(people[1], 'claim');
  expect(await inboxesWith(run, people)).toEqual(['approver-b']);
  await stack.clock.advance(HOUR_MS);
  await until(async () => (await inboxesWith(run, people)).length === 2);
  await stack.as(people[0]).move(run, 'approve');
  expect(await callbacksOf(run)).toEqual(['gate', 'completed']);
});

test("a reminder puts a decision into the added role's inbox", async () => {
  const { stack } = world;
  const people = [approver('a'), SUPERVISOR];
  const run = await start('reminding', 'e');
  expect(await inboxesWith(run, people)).toEqual(['approver-a']);
  await stack.clock.advance(2 * DAY_MS);
  await world.bank.waitFor('POST /nudge');
  expect(await inboxesWith(run, people)).toEqual(['approver-a', 'supervisor-1']);
  expect((await stack.as(SUPERVISOR).move(run, 'approve')).json.status).toBe('completed');
});

test('a timer of ten years outlives the maintenance of the queue, and is counted as waiting', async () => {
  const { stack } = world;
  const run = await start('sleeper', 'f');
  expect(run).toMatchObject({ status: 'waiting', decision: { reason: 'timer' } });
  const scrape = await addMeteredRuntime(stack);
  expect(await scrape()).toMatch(/interlock_waiting_runs{reason="timer".*} 1/);
  const sql = `SELECT keep_until > start_after + interval '40 years' AS kept FROM runtime_jobs.job WHERE data->>'run' = $1`;
  expect(await stack.query(sql, [run.run_id])).toEqual([{ kept: true }]);
  await stack.clock.advance(3650 * DAY_MS);
  expect((await ended(stack, run)).status).toBe('completed');
  expect(await eventTypes(stack, run.run_id)).toEqual(['started', 'timer_fired']);
});

test('the runs above export, verify and replay, and still verify once they are erased', async () => {
  const { stack } = world;
  const auditor = stack.as(AUDITOR);
  const { json: key } = await auditor.get('/v1/audit/key');
  const verify = async (id: string) => {
    const { text } = await auditor.get(`/v1/runs/${id}/export`);
    expect(await verifyExport(text.split('\n'), key.public_key)).toMatchObject({ runId: id });
    return text;
  };
  const runs = await stack.query(
    'SELECT id, route_id, text AS plan FROM runtime.runs JOIN runtime.plans ON digest = plan_digest',
  );
  let exported = '';
  for (const { id, route_id, plan } of runs) {
    exported += await verify(id);
    const { text } = await auditor.post(`/v1/routes/${route_id}/replay`, { plan });
    expect(text).toContain(`"run_id":"${id}","verdict":"same"`);
    expect((await stack.as(OPERATOR).post(`/v1/runs/${id}/erase`)).status).toBe(200);
    await verify(id);
  }
  for (const type of ['signal_received', 'timer_fired', 'claimed', 'released']) {
    expect(exported).toContain(type);
  }
});
