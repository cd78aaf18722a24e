import { afterEach, expect, test } from 'vitest';
import { type Stack, until } from '../harness';
import {
  addMeteredRuntime,
  approver,
  DAY_MS,
  gate,
  OPERATOR,
  replicaOf,
  useWorld,
  yaml,
} from './world';

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;

const review = (id: string, more = {}) => ({
  route: id,
  stages: [gate('review')],
  result: 'goal.due',
  ...more,
});

const world = useWorld({
  runtimes: 2,
  testClock: true,
  definitions: yaml(review('review')),
});

const operator = () => world.stack.as(OPERATOR);
const operate = (id: string, action: string, body = {}) =>
  operator().post(`/v1/schedules/${id}/${action}`, body);
const list = async () => (await operator().get('/v1/schedules')).json.schedules;
const statusOf = async (id: string) => (await list()).find((each) => each.schedule_id === id);
const iso = (time: number) => new Date(time).toISOString();
const advanceTo = (time: number) => world.stack.clock.advance(time - world.stack.clock.now());

const schedule = (id: string, more = {}) => ({
  schedule: id,
  route_id: 'review',
  cron: '0 * * * *',
  zone: 'UTC',
  goal: { due: 'string(scheduled_at)' },
  overlap: 'allow',
  ...more,
});

/**
 * Applies schedules ten minutes after a full hour, and gives that hour. The catalogue dates them by real
 * time, so a pause ends the ticks between that and the test's clock.
 */
async function begin(...schedules: { schedule: string }[]): Promise<number> {
  const hour = Math.ceil(world.stack.clock.now() / HOUR_MS) * HOUR_MS;
  await advanceTo(hour + 10 * MINUTE_MS);
  await world.stack.apply(yaml(...schedules.map((each) => ({ ...each, cron: '0 0 29 2 *' }))));
  for (const { schedule: id } of schedules) await operate(id, 'pause');
  await world.stack.apply(yaml(...schedules));
  for (const { schedule: id } of schedules) await operate(id, 'resume');
  return hour;
}

afterEach(async () => {
  for (const { schedule_id: id, paused } of await list()) if (!paused) await operate(id, 'pause');
});

async function start(runtimes: Stack['runtimes']): Promise<void> {
  await Promise.all(runtimes.map((runtime) => runtime.start()));
  await until(async () => (await operator().get('/v1/schedules')).status === 200);
}

const tickAt = (id: string, time: number) =>
  until(async () => {
    const { last_tick: tick } = await statusOf(id);
    return Date.parse(tick?.scheduled_at) === time && tick;
  });

/** The `scheduled_at` of each run that a schedule has started. */
async function startsOf(id: string): Promise<string[]> {
  const sql = 'SELECT id FROM runtime.runs WHERE initiator = $1 ORDER BY id';
  const rows = await world.stack.query(sql, [`schedule:${id}`]);
  const runs = await Promise.all(rows.map((row) => operator().get(`/v1/runs/${row.id}`)));
  return runs.map(({ json }) => iso(Date.parse(json.goal.due)));
}

test('a tick starts one run with its own time, and the next is skipped while that run is open', async () => {
  const { stack } = world;
  const hour = await begin(schedule('hourly'), schedule('careful', { overlap: 'skip' }));
  const [first, second] = [hour + HOUR_MS, hour + 2 * HOUR_MS];
  expect((await statusOf('hourly')).next_at).toBe(iso(first));
  await advanceTo(first + 3 * MINUTE_MS);
  const { run_id } = await tickAt('careful', first);
  await tickAt('hourly', first);

  // As if a replica had died between the start and recording it, and both replicas then tried again.
  await stack.query(
    `UPDATE runtime.schedules SET handled_until = handled_until - 1, last_tick = NULL`,
  );
  expect(
    await until(async () => {
      await stack.query(`INSERT INTO runtime_jobs.job (name, data) VALUES ('minutes', '{}')`);
      return (await statusOf('careful')).last_tick;
    }),
  ).toMatchObject({ outcome: 'started', run_id });

  await advanceTo(second);
  expect((await tickAt('careful', second)).outcome).toBe('skipped');
  await tickAt('hourly', second);
  expect(await startsOf('hourly')).toEqual([iso(first), iso(second)]);
  expect(await startsOf('careful')).toEqual([iso(first)]);
});

test('after an outage, the ticks within catch_up start, and older ones are reported as missed', async () => {
  const { stack } = world;
  const hour = await begin(
    schedule('patient', { catch_up: '2h' }),
    schedule('strict', { catch_up: '5m' }),
    schedule('paused'),
  );
  await operate('paused', 'pause');
  await stack.apply(yaml(schedule('paused', { description: 'Applied again.' })));
  await Promise.all(stack.runtimes.map((runtime) => runtime.kill()));
  const last = hour + 10 * DAY_MS;
  await advanceTo(last + 20 * MINUTE_MS);
  await start(stack.runtimes);

  await tickAt('patient', last);
  expect(await startsOf('patient')).toEqual([iso(last - HOUR_MS), iso(last)]);
  await until(async () => Date.parse((await statusOf('strict')).next_at) > last);
  expect((await statusOf('strict')).last_tick.outcome).toBe('missed');
  expect(await startsOf('strict')).toEqual([]);

  expect(await statusOf('paused')).toMatchObject({ paused: true, paused_by: OPERATOR.sub });
  expect((await operate('paused', 'resume')).json.next_at).toBe(iso(last + HOUR_MS));
  expect(await startsOf('paused')).toEqual([]);
});

test('a tick that cannot start says why in the status, the log and the metrics', async () => {
  const { stack } = world;
  const routes = ['retired', 'fussy', 'guarded'];
  await stack.apply(yaml(...routes.map((id) => review(id))));
  const hour = await begin(...routes.map((id) => schedule(id, { route_id: id })));
  await stack.as({ sub: 'publisher-1', roles: ['publisher'] }).post('/v1/routes/retired/retire');
  await stack.apply(
    yaml(
      review('fussy', { goal_schema: { required: ['due', 'branch'] } }),
      review('guarded', { required_claims: ['accounts:review'] }),
    ),
  );
  const others = [...stack.runtimes];
  const scrape = await addMeteredRuntime(stack);
  await Promise.all(others.map((runtime) => runtime.stop()));
  await advanceTo(hour + HOUR_MS);
  await until(async () => (await scrape()).match(/ticks_total{.*outcome="failed"/g)?.length === 3);
  expect(await scrape()).toMatch(/interlock_schedule_failing{schedule="fussy".*} 1/);
  await until(() => /"schedule":"guarded".*"code":"FORBIDDEN"/.test(stack.logs('runtime')));

  await start(others);
  const ticks = await Promise.all(routes.map((id) => tickAt(id, hour + HOUR_MS)));
  expect(ticks.map(({ outcome, failure }) => `${outcome} ${failure.code}`)).toEqual([
    'failed ROUTE_RETIRED',
    'failed INVALID_GOAL',
    'failed FORBIDDEN',
  ]);
});

test('a trigger starts one run for its key, bars its caller, and never overlaps', async () => {
  const { stack } = world;
  await begin(schedule('manual', { overlap: 'skip' }));
  await operate('manual', 'pause');
  const by = { ...OPERATOR, sub: 'operator-2', roles: ['operator', 'approver'], claims: [] };
  const trigger = (key: string, index: number) => {
    const { peer, as } = replicaOf(stack, index);
    return peer.triggerSchedule({ caller: as(by), scheduleId: 'manual', idempotencyKey: key });
  };
  const keys = ['a', 'b', 'c', 'd'];
  const results = await Promise.allSettled(keys.map((key, index) => trigger(key, index % 2)));
  const codes = results.map((result) => (result as PromiseRejectedResult).reason?.code ?? 'OK');
  expect([...codes].sort()).toEqual(['OK', 'SCHEDULE_BUSY', 'SCHEDULE_BUSY', 'SCHEDULE_BUSY']);

  const again = { idempotency_key: keys[codes.indexOf('OK')] };
  const run = (await stack.as(by).post('/v1/schedules/manual/trigger', again)).json;
  expect(run).toMatchObject({ initiator: 'schedule:manual', status: 'waiting' });
  expect(await startsOf('manual')).toHaveLength(1);
  for (const sub of [by.sub, ...(await statusOf('manual')).applied_by]) {
    expect((await stack.as({ ...by, sub }).move(run, 'approve')).json.code).toBe('FORBIDDEN');
  }
  expect((await stack.as(approver('a')).move(run, 'approve')).json.status).toBe('completed');
  expect((await operate('manual', 'trigger')).json.status).toBe('waiting');
  expect((await operate('nothing', 'trigger')).status).toBe(404);
});

test('a schedule is not found from another namespace', async () => {
  const { peer, as } = replicaOf(world.stack, 0, 'cards');
  const caller = as(OPERATOR);
  expect((await peer.listSchedules({ caller })).view.schedules).toEqual([]);
  await expect(peer.pauseSchedule({ caller, scheduleId: 'manual' })).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
});
