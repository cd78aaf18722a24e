import { InterlockClient } from '@interlock/client';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { blocksOf, until } from '../harness';
import { openDesk, outcome, warningCodes } from './desk';

const { stack, publisher, operator, teller, apply, publish } = await openDesk({ testClock: true });

const gated = (id: string, more = {}) => ({
  route: id,
  stages: [{ id: 'sign_off', type: 'human_gate', gate: { roles: ['reviewer'] } }],
  result: 'true',
  ...more,
});
const schedule = (id: string, more = {}) => ({
  schedule: id,
  route_id: id,
  cron: '0 2 * * *',
  zone: 'UTC',
  overlap: 'allow',
  ...more,
});
const person = (sub: string, ...claims: string[]) =>
  stack.as({ sub, human: true, roles: ['publisher', 'reviewer', 'operator'], claims });
const applyAs = (api, ...documents: object[]) =>
  api.post('/v1/apply', { files: [{ path: 's.yaml', text: stringify(documents) }] });
const listed = async (id: string) =>
  (await operator.get('/v1/schedules')).json.schedules.find((each) => each.schedule_id === id);
const trigger = (id: string, api = operator) => api.post(`/v1/schedules/${id}/trigger`);

test.each([
  [{ cron: '61 2 * * *' }, 'that ever ticks'],
  [{ cron: '0 0 30 2 *' }, 'that ever ticks'],
  [{ cron: '* * * * * *' }, 'five fields'],
  [{ cron: 'H 2 * * *' }, 'must not use H'],
  [{ zone: 'America/New_Yrok' }, 'IANA time zone'],
  [{ route_id: 'chekced' }, 'did you mean "checked"'],
  [{ goal: { due: 'string(' } }, 'INVALID_EXPRESSION'],
  [{ goal: { due: 'now' } }, 'only scheduled_at'],
  [{ goal: { due: 'scheduled_at + 1' } }, 'INVALID_GOAL'],
  [{ goal: { due: '1' } }, 'goal.due must be string'],
  [{ goal: {} }, "required property 'due'"],
])('a schedule with %j is refused at publish', async (wrong, advice) => {
  const goal_schema = { required: ['due'], properties: { due: { type: 'string' } } };
  const right = schedule('checked', { goal: { due: 'string(scheduled_at)' } });
  const reply = await apply([gated('checked', { goal_schema }), { ...right, ...wrong }]);
  expect(outcome(reply)).toBe('422 INVALID_DEFINITION');
  expect(reply.json.detail).toContain(advice);
  expect(await listed('checked')).toBeUndefined();
});

test("whoever applies a schedule needs its route's claims, and is barred from its gates", async () => {
  await publish([gated('a', { required_claims: ['x'] })]);
  expect(outcome(await apply([schedule('a')]))).toBe('403 FORBIDDEN');
  expect(outcome(await apply([schedule('a')], { dry_run: true }))).toBe('403 FORBIDDEN');
  expect(await listed('a')).toBeUndefined();

  const [author, starter] = [person('author', 'x'), person('starter')];
  expect(outcome(await applyAs(author, schedule('a')))).toBe('200 OK');
  const run = await trigger('a', starter);
  expect(run.json.initiator).toBe('schedule:a');
  expect(outcome(await author.move(run, 'approve'))).toBe('403 FORBIDDEN');
  expect(outcome(await starter.move(run, 'approve'))).toBe('403 FORBIDDEN');
  expect(outcome(await person('third').move(run, 'approve'))).toBe('200 completed');
});

test('its author stays barred until someone else chooses its route or goal', async () => {
  const barredAfter = async (sub: string, more = {}) => {
    await applyAs(person(sub), gated('b'), schedule('b', more));
    return (await listed('b')).applied_by;
  };
  expect(await barredAfter('first')).toEqual(['first']);
  expect(await barredAfter('second')).toEqual(['first']);
  expect(await barredAfter('second', { cron: '0 3 * * *' })).toEqual(['first', 'second']);
  expect(await barredAfter('third', { goal: { n: '1' } })).toEqual(['third']);
});

test('a route that needs another claim stops its schedule, until a holder applies it again', async () => {
  await publish([gated('c'), schedule('c')]);
  const stricter = await publish([gated('c', { required_claims: ['y'] })]);
  expect(warningCodes(stricter)).toEqual(['SCHEDULE_BLOCKED']);
  expect(outcome(await trigger('c', person('starter', 'y')))).toBe('403 FORBIDDEN');
  expect(outcome(await apply([schedule('c')]))).toBe('403 FORBIDDEN');

  const renewed = await applyAs(person('holder', 'y'), schedule('c'));
  expect(warningCodes(renewed.json)).toEqual(['SCHEDULE_RENEWED']);
  expect(await listed('c')).toMatchObject({ version: 1, applied_by: ['publisher-1', 'holder'] });
  expect(outcome(await trigger('c'))).toBe('200 waiting');
  expect(warningCodes(await publish([schedule('c')]))).toEqual([]);
});

test('an apply warns when a route would refuse the goal of a schedule outside it', async () => {
  await publish([gated('d'), schedule('d')]);
  const { warnings } = await publish([gated('d', { goal_schema: { required: ['due'] } })]);
  expect(warnings).toMatchObject([
    { code: 'SCHEDULE_BLOCKED', message: expect.stringContaining('due') },
  ]);
});

test('only operators control a schedule, over HTTP and gRPC', async () => {
  await publish([gated('e'), schedule('e', { overlap: 'skip' })]);
  expect(outcome(await teller.get('/v1/schedules'))).toBe('403 FORBIDDEN');
  expect(outcome(await publisher.get('/v1/schedules'))).toBe('200 OK');
  for (const verb of ['pause', 'resume', 'trigger']) {
    expect(outcome(await publisher.post(`/v1/schedules/e/${verb}`))).toBe('403 FORBIDDEN');
    expect(outcome(await operator.post(`/v1/schedules/nothing/${verb}`))).toBe('404 NOT_FOUND');
  }

  const client = new InterlockClient({ address: stack.grpc, token: await operator.token! });
  onTestFinished(() => client.close());
  const e = { scheduleId: 'e' };
  expect(await client.pauseSchedule(e)).toMatchObject({ paused: true, pausedBy: 'operator-1' });
  expect((await client.listSchedules()).schedules).toContainEqual(
    expect.objectContaining({ ...e, paused: true, nextAt: undefined }),
  );
  const start = () => client.triggerSchedule({ ...e, idempotencyKey: 'once' });
  expect((await start()).runId).toBe((await start()).runId);
  await expect(client.triggerSchedule(e)).rejects.toMatchObject({ code: 'SCHEDULE_BUSY' });
  expect((await client.resumeSchedule(e)).nextAt?.toISOString()).toMatch(/T02:00:00.000Z$/);
});

test('the schedule of schedules.md ticks, and its commands work', async () => {
  const text = blocksOf('schedules.md', 'yaml')[0];
  await stack.apply(text);
  const { next_at } = await listed('nightly_review');
  await stack.clock.advance(Date.parse(next_at) - stack.clock.now() + 1000);
  const tick = await until(async () => (await listed('nightly_review')).last_tick);
  expect(tick).toMatchObject({ scheduled_at: next_at, outcome: 'started' });
  const approved = await stack.cli(['move', tick.run_id, 'approve', '--json']);
  expect(Date.parse(JSON.parse(approved.stdout).result)).toBe(Date.parse(next_at));

  const printed: string[] = [];
  for (const command of blocksOf('schedules.md', 'sh')[0].trim().split('\n')) {
    printed.push((await stack.cli(command.split(' ').slice(1))).stdout);
  }
  expect(printed).toEqual([
    expect.stringMatching(`nightly_review +account_review .* started ${tick.run_id}`),
    expect.stringContaining('is paused'),
    expect.stringContaining('waiting at sign_off'),
    expect.stringContaining('Its next tick is at'),
  ]);
});
