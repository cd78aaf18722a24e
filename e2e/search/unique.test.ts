import { RawJson, trustJson } from '@interlock/json';
import { describe, expect, test } from 'vitest';
import { until } from '../harness';
import {
  approver,
  call,
  childTool,
  gate,
  OPERATOR,
  replicaOf,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from '../runtime/world';

const UNIQUE = { keys: { order: 'goal.order' }, unique: 'order' };
const APPROVER = approver('a');
const child = (more = {}) => call('start_payment', { input: { order: 'goal.order' }, ...more });

const world = useWorld({
  runtimes: 2,
  definitions: yaml(
    tool('pay'),
    tool('refund'),
    childTool('start_payment', 'payment'),
    ...route('payment', [call('pay')], UNIQUE),
    ...route('lasting', [call('pay'), gate('review')], UNIQUE),
    ...route('undoing', [call('pay', { compensate: 'refund' }), gate('review')], UNIQUE),
    ...route('declining', [call('pay', { on_failure: 'reject' })], UNIQUE),
    ...route('parent', [child(), gate('review')], UNIQUE),
    ...route('undoing_parent', [child({ compensate: 'refund' }), gate('review')], UNIQUE),
    ...route('declining_parent', [child({ on_failure: 'reject' })], UNIQUE),
    ...route('detaching', [child({ join: false }), gate('review')], UNIQUE),
    ...route('private_parent', [child({ private: true })]),
    ...route('again', [
      child({ on_failure: 'fix', again: 'unfinished', next: 'end' }),
      { ...gate('fix'), next: 'start_payment' },
    ]),
    ...route('fan', [
      child({ for_each: 'goal.orders', input: { order: 'item' }, on_item_failure: 'continue' }),
    ]),
    {
      schedule: 'nightly',
      route_id: 'payment',
      cron: '0 0 1 6 *',
      zone: 'UTC',
      goal: { order: '"nightly"' },
    },
  ),
});

let orders = 0;
const newOrder = () => `order-${++orders}`;
const start = (id: string, order: unknown, more = {}) =>
  world.stack.as(TELLER).start(id, { order }, more);
const rested = async (id: string, goal: object) => {
  const { json } = await world.stack.as(TELLER).start(id, goal);
  return world.stack.as(TELLER).waitFor(json.run_id, isResting);
};
const isResting = (run: any) => run.status !== 'running' && run.decision?.reason !== 'child';
const move = async (run: any, name: string, by = APPROVER) => {
  const reply = await world.stack.as(by).move(run, name);
  expect(reply.status, reply.text).toBeLessThan(300);
  return world.stack.as(TELLER).waitFor(run.run_id, isResting);
};
const isHeld = async (id: string, order: string) => {
  const { status, json } = await start(id, order);
  expect([200, 'DUPLICATE_RUN']).toContain(json.code ?? Math.min(status, 200));
  if (!json.code) await world.stack.as(TELLER).waitFor(json.run_id, isResting);
  return status === 409;
};
const paid = () => world.bank.received('POST /pay').length;
const erase = (run: any) => world.stack.as(OPERATOR).post(`/v1/runs/${run.run_id}/erase`);

test('a second start is refused, and the first run is named only to a caller who may see it', async () => {
  const order = newOrder();
  const { json: first } = await start('payment', order, { idempotency_key: 'k' });
  expect((await start('payment', order, { idempotency_key: 'k' })).json.run_id).toBe(first.run_id);
  const second = await start('payment', order);
  expect(second).toMatchObject({
    status: 409,
    json: {
      code: 'DUPLICATE_RUN',
      detail: expect.stringContaining(first.run_id),
      run: { run_id: first.run_id },
    },
  });
  const stranger = await world.stack.as({ sub: 'teller-2' }).start('payment', { order });
  expect(stranger.json.code).toBe('DUPLICATE_RUN');
  expect(stranger.text).not.toContain(first.run_id);
  expect(paid()).toBe(1);
});

test('a number is the same key however it is written, and a start needs its key', async () => {
  await start('payment', 42);
  for (const order of ['"42"', '42.0', '4.2e1', '" 42 "']) {
    expect((await start('payment', new RawJson(trustJson(order)))).status, order).toBe(409);
  }
  for (const order of [undefined, null, ' ', [42]]) {
    const { json } = await start('payment', order);
    expect(json).toMatchObject({
      code: 'INVALID_GOAL',
      detail: expect.stringContaining('goal.order'),
    });
  }
  const long = 'x'.repeat(5000);
  expect([await isHeld('payment', long), await isHeld('payment', long)]).toEqual([false, true]);
  expect(paid()).toBe(2);
});

test('of starts and children that race on two replicas, one pays', async () => {
  const replicas = [replicaOf(world.stack, 0), replicaOf(world.stack, 1)];
  for (let round = 1; round <= 3; round++) {
    const goalJson = JSON.stringify({ order: newOrder() });
    const routes = round === 1 ? ['payment'] : ['private_parent', 'private_parent', 'payment'];
    const starts = Array.from({ length: 9 }, (_, n) =>
      replicas[n % 2]
        .start(routes[n % routes.length], 0, { goalJson })
        .then((run) => world.stack.as(TELLER).waitFor(run.run_id, isResting))
        .then(
          (run) => run.error?.code ?? run.status,
          (error) => error.code,
        ),
    );
    const outcomes = await Promise.all(starts);
    expect(outcomes.filter((outcome) => outcome !== 'DUPLICATE_RUN')).toEqual(['completed']);
    expect(paid()).toBe(round);
  }
});

describe('a run that has ended', () => {
  test.each([
    ['keeps its key if a write stands', 'lasting', true],
    ['frees its key if its write was undone', 'undoing', false],
    ["keeps its key if its child's write stands", 'parent', true],
    ["frees its key if its child's write was undone", 'undoing_parent', false],
    ['keeps its key if it started a child that it does not wait for', 'detaching', true],
  ])('%s', async (_, id, holds) => {
    const order = newOrder();
    const run = await rested(id, { order });
    expect(await isHeld(id, order)).toBe(true);
    expect((await move(run, 'reject')).status).toBe('rejected');
    const before = paid();
    expect(await isHeld(id, order)).toBe(holds);
    if (!holds) expect([await isHeld(id, order), paid() - before]).toEqual([true, 1]);
  });

  test.each(['declining', 'declining_parent'])(
    'frees its key if its write was refused: %s',
    async (id) => {
      world.bank.on('POST /pay', { status: 422 }, {});
      const order = newOrder();
      expect((await rested(id, { order })).status).toBe('rejected');
      expect((await rested(id, { order })).status).toBe('completed');
    },
  );

  test('keeps its key while it can be resumed', async () => {
    world.bank.on('POST /pay', { status: 422 });
    const order = newOrder();
    expect((await rested('payment', { order })).status).toBe('failed');
    expect(await isHeld('payment', order)).toBe(true);
  });

  test.each([
    ['the outcome of its write is unknown', 'POST /pay', 500],
    ['its compensation was given up', 'POST /refund', 422],
  ])('keeps its key if %s', async (_, request, status) => {
    world.bank.on(request, { status });
    const order = newOrder();
    let run = await rested('undoing', { order });
    if (run.decision.reason === 'gate') run = await move(run, 'reject');
    expect((await move(run, 'abandon', OPERATOR)).decision).toBeUndefined();
    expect(await isHeld('undoing', order)).toBe(true);
  });

  test('holds or frees its key just the same once it is erased', async () => {
    const [kept, freed] = [newOrder(), newOrder()];
    await erase(await rested('payment', { order: kept }));
    await erase(await move(await rested('undoing', { order: freed }), 'reject'));
    expect([await isHeld('payment', kept), await isHeld('undoing', freed)]).toEqual([true, false]);
  });
});

describe('a child', () => {
  test('that is a duplicate fails its step, and a private one is not named to the initiator', async () => {
    const order = newOrder();
    const { children } = await rested('private_parent', { order });
    expect((await rested('parent', { order })).error).toMatchObject({
      code: 'DUPLICATE_RUN',
      step: 'start_payment',
    });
    const { text } = await start('payment', order);
    expect(text).toContain('DUPLICATE_RUN');
    expect(text).not.toContain(children[0].run_id);
    expect(paid()).toBe(1);
  });

  test('is started once for an item that a list has twice', async () => {
    const [a, b] = [newOrder(), newOrder()];
    const { outputs } = await rested('fan', { orders: [a, b, a] });
    expect(outputs.start_payment.map((item: any) => item.status ?? item.error.code)).toEqual([
      'completed',
      'completed',
      'DUPLICATE_RUN',
    ]);
  });

  test('is held to a rule that came after the version that its parent pins, and still starts with no catalogue', async () => {
    const { stack } = world;
    const pinning = route('pinning', [call('start_pinned', { input: { order: 'goal.order' } })]);
    const waiting = route('waiting', [gate('review'), (pinning[1] as any).stages[0]]);
    const pinned = (more = {}) => route('pinned', [call('pay')], more);
    await stack.apply(
      yaml(childTool('start_pinned', 'pinned'), ...pinned(), ...pinning, ...waiting),
    );
    await stack.apply(yaml(...pinned(UNIQUE)));
    const order = newOrder();
    expect((await rested('pinning', { order })).status).toBe('completed');
    expect((await rested('pinning', { order })).error.code).toBe('DUPLICATE_RUN');

    const atGate = await rested('waiting', { order: newOrder() });
    await stack.catalogue.kill();
    try {
      expect((await move(atGate, 'approve')).status).toBe('completed');
    } finally {
      await stack.catalogue.start();
    }
    await until(async () => (await start('payment', newOrder())).status < 300);
  });

  test('that was refused makes way for the one that its parent starts next', async () => {
    world.bank.on('POST /pay', { status: 422 }, {});
    const run = await rested('again', { order: newOrder() });
    expect((await move(run, 'approve')).status).toBe('completed');
  });
});

test("a schedule's run is refused like any other", async () => {
  const trigger = () => world.stack.as(OPERATOR).post('/v1/schedules/nightly/trigger');
  expect((await trigger()).json.status).toBe('completed');
  expect((await trigger()).json.code).toBe('DUPLICATE_RUN');
});

test('runs of versions without the rule hold their keys against it, before and after it came', async () => {
  const { stack } = world;
  const publish = (more: object) =>
    stack.apply(yaml(...route('late', [call('pay'), gate('review')], more)));
  await publish({});
  const [twice, later, renamed] = [newOrder(), newOrder(), newOrder()];
  world.bank.on('POST /pay', { status: 500 }, {});
  await start('late', twice);
  await start('late', twice);
  await publish(UNIQUE);
  expect([await isHeld('late', twice), await isHeld('late', renamed)]).toEqual([true, false]);
  await publish({ description: 'The rule is gone again.' });
  expect([await isHeld('late', renamed), await isHeld('late', later)]).toEqual([false, false]);
  await publish({ keys: { invoice: 'goal.order' }, unique: 'invoice' });
  expect([await isHeld('late', later), await isHeld('late', renamed)]).toEqual([true, true]);
});

test.each([
  ['adds', {}, UNIQUE],
  ['drops', UNIQUE, {}],
])('a rollout that %s the rule holds the starts of both versions to it', async (id, old, next) => {
  const { stack } = world;
  const publisher = stack.as({ sub: 'publisher-1', roles: ['publisher'] });
  const goal = { order: `"${newOrder()}"` };
  const schedule = { schedule: id, route_id: id, cron: '0 0 1 6 *', zone: 'UTC', goal };
  await stack.apply(yaml(...route(id, [call('pay')], old), schedule));
  const files = [{ path: 'next.yaml', text: yaml(...route(id, [call('pay')], next)) }];
  await publisher.post('/v1/apply', { files, activate: false });
  // Nearly all starts that name no version draw the one without the rule.
  const share = next === UNIQUE ? 1 : 99;
  await publisher.post(`/v1/routes/${id}/activate`, { version: 2, share });
  const outcomeOf = ({ json }) => json.code ?? json.status;

  for (const version of [1, 2]) {
    const order = newOrder();
    const first = await start(id, order, { route_version: version });
    expect(first.json).toMatchObject({ status: 'completed', route_version: version });
    for (const route_version of [1, 2, undefined]) {
      expect((await start(id, order, { route_version })).json).toMatchObject({
        code: 'DUPLICATE_RUN',
        detail: expect.stringContaining('has the same order'),
      });
    }
  }
  const raced = newOrder();
  const starts = [1, 2, 1, 2, 1, 2].map((route_version) => start(id, raced, { route_version }));
  const outcomes = (await Promise.all(starts)).map(outcomeOf);
  expect(outcomes.filter((outcome) => outcome !== 'DUPLICATE_RUN')).toEqual(['completed']);
  const trigger = () => stack.as(OPERATOR).post(`/v1/schedules/${id}/trigger`).then(outcomeOf);
  expect([await trigger(), await trigger()]).toEqual(['completed', 'DUPLICATE_RUN']);
  expect(paid()).toBe(4);
});

test('a run that is upgraded has the keys of its new version, and holds the unique one', async () => {
  const { stack } = world;
  const publish = (more: object) =>
    stack.apply(yaml(...route('moving', [gate('review'), call('pay')], more)));
  await publish({});
  const { json: run } = await stack
    .as(TELLER)
    .start('moving', { order: 'moved-1', shop_id: 'north' });
  await publish(UNIQUE);
  const batch = { action: 'upgrade', filter: { route_id: 'moving', q: 'north' }, to_version: 2 };
  expect((await stack.as(OPERATOR).post('/v1/batches', batch)).status).toBeLessThan(300);
  await stack.as(TELLER).waitFor(run.run_id, ({ route_version }) => route_version === 2);
  const list = async (query: string) =>
    (await stack.as(APPROVER).get(`/v1/runs?${query}`)).json.runs;
  expect(await list('route_id=moving&route_version=2&q=moved')).toMatchObject([
    { keys: { order: 'moved-1' } },
  ]);
  expect([await list('q=north'), await list('route_id=moving&route_version=1')]).toEqual([[], []]);
  expect(await isHeld('moving', 'moved-1')).toBe(true);
});
