import { describe, expect, test } from 'vitest';
import { completion } from '../harness';
import {
  approver,
  AUDITOR,
  call,
  gate,
  heldReply,
  OPERATOR,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const onlyId = { input_schema: { type: 'object', properties: { id: { type: 'string' } } } };

const longStages = (steps: number, gates: number) =>
  Array.from({ length: steps }, (_, n) => [
    { id: `step_${n}`, tool: 'fetch' },
    ...(n >= steps - gates ? [gate(`gate_${n}`)] : []),
  ]).flat();

const world = useWorld(({ bank }) => ({
  settings: {
    services: { bank: { url: bank.url }, slow: { url: bank.url, concurrency: 1 } },
    runtime: { concurrency: 4, backlog: 3 },
    limits: { reply_size: '1MiB' },
  },
  definitions: yaml(
    tool('pay'),
    tool('look', 'read'),
    tool('fetch', 'read', onlyId),
    tool('crawl', 'read', { invoke: { service: 'slow', method: 'POST', url: '/crawl' } }),
    ...route('paid', [call('pay')]),
    ...route('crawled', [call('crawl')]),
    ...route('checked', [call('look'), gate('review'), call('pay')]),
    ...route('long', longStages(50, 20)),
    ...route('bulky', longStages(100, 0)),
    ...route('reviewed', [
      gate('review', { roles: ['reviewer'], approvals: 2, exclude: 'goal.teller' }),
    ]),
    ...route('claimed', [gate('review')], { required_claims: ['cards:freeze'] }),
    ...route('looping', [
      gate('review'),
      call('look', {
        branch: { value: 'outputs.look.again', cases: { yes: 'review', no: 'end' } },
      }),
    ]),
  ),
}));

describe('an idempotency key', () => {
  const key = (name: string) => ({ idempotency_key: name });

  test('gives the same run for the same request, however its keys are ordered', async () => {
    const teller = world.stack.as(TELLER);
    const first = await teller.start('paid', { a: 1, b: [{ c: 'é', d: 2 }] }, key('same'));
    const again = await teller.post(
      '/v1/runs',
      '{"route_id":"paid","idempotency_key":"same","goal":{"b":[{"d":2,"c":"\\u00e9"}],"a":1}}',
    );
    expect(again.json.run_id).toBe(first.json.run_id);
    expect(world.bank.requests).toHaveLength(1);
  });

  test('is refused for another request, and means nothing to another caller', async () => {
    const teller = world.stack.as(TELLER);
    const first = await teller.start('paid', { amount: 1 }, key('one'));
    for (const [name, goal] of [
      ['paid', { amount: 2 }],
      ['checked', { amount: 1 }],
    ] as const) {
      expect((await teller.start(name, goal, key('one'))).json.code).toBe('IDEMPOTENCY_KEY_REUSED');
    }
    const other = await world.stack
      .as({ sub: 'teller-2' })
      .start('paid', { amount: 1 }, key('one'));
    expect(other.json.status).toBe('completed');
    expect(other.json.run_id).not.toBe(first.json.run_id);
  });

  test('still gives its run after the version that it named has been replaced', async () => {
    const version = (description: string) =>
      world.stack.apply(
        yaml(...route('changing', [{ id: 'say', llm_role: 'synthesis' }], { description })),
      );
    const start = (name: string) =>
      world.stack.as(TELLER).start('changing', {}, { route_version: 1, ...key(name) });
    await version('one');
    const first = await start('pinned');
    await version('two');
    expect((await start('pinned')).json.run_id).toBe(first.json.run_id);
    expect((await start('fresh')).json.code).toBe('VERSION_NOT_ACTIVE');
  });
});

test('under a stream of starts, one that follows an activation gets its version', async () => {
  const publisher = world.stack.as({ sub: 'publisher-1', roles: ['publisher'] });
  const start = () => world.stack.as(TELLER).start('flipping');
  for (const description of ['one', 'two']) {
    await world.stack.apply(yaml(...route('flipping', [gate('review')], { description })));
  }
  for (const version of [1, 2, 1, 2, 1, 2]) {
    let isActivated = false;
    const activation = publisher.post('/v1/routes/flipping/activate', { version });
    const after = activation.then(start).finally(() => (isActivated = true));
    while (!isActivated) await start();
    expect((await after).json.route_version).toBe(version);
  }
});

describe('lists', () => {
  const reviewer = (name: string) => ({ sub: name, human: true, roles: ['reviewer'] });
  const ids = async (caller: any, query = '') =>
    (await world.stack.as(caller).get(`/v1/runs?${query}`)).json.runs.map((run) => run.run_id);

  test('an inbox holds a run only for those who can move it now', async () => {
    const [a, b, barred] = [reviewer('approver-a'), reviewer('approver-b'), reviewer('teller-9')];
    const starter = reviewer('teller-3');
    const { json: run } = await world.stack.as(starter).start('reviewed', { teller: barred.sub });
    const inbox = (caller: object) => ids(caller, 'awaiting=me&route_id=reviewed');
    for (const caller of [starter, barred, { ...a, human: false }, approver('c'), OPERATOR]) {
      expect(await inbox(caller)).toEqual([]);
    }
    expect(await ids(barred)).toEqual([]);
    const { json: page } = await world.stack.as(a).get('/v1/runs?awaiting=me');
    expect(page.runs).toMatchObject([{ run_id: run.run_id, decision: { id: run.decision.id } }]);

    await world.stack.as(a).move(run, 'approve');
    expect([await inbox(a), await inbox(b)]).toEqual([[], [run.run_id]]);
    await world.stack.as(b).move(run, 'approve');
    expect(await inbox(b)).toEqual([]);
    for (const caller of [starter, a, { sub: b.sub }, reviewer('approver-z')]) {
      expect(await ids(caller, 'status=completed')).toEqual([run.run_id]);
      expect(await ids(caller, 'status=waiting')).toEqual([]);
    }
  });

  test("the default gate is only for approvers with the route's claims", async () => {
    const claims = ['cards:freeze'];
    const { json: run } = await world.stack.as({ ...TELLER, claims }).start('claimed');
    const query = 'awaiting=me&route_id=claimed';
    expect(await ids(approver('a'), query)).toEqual([]);
    expect(await ids({ ...approver('a'), claims }, query)).toEqual([run.run_id]);
  });

  test('pages go newest first through every status, and filters combine', async () => {
    const caller = { sub: 'teller-4' };
    const api = world.stack.as(caller);
    const started = [];
    for (let n = 0; n < 7; n++) {
      const session = { session_id: `desk-${n % 3}` };
      started.unshift((await api.start(n % 2 ? 'paid' : 'checked', {}, session)).json);
    }
    const paged = [];
    for (let token = ''; token !== undefined;) {
      const { json } = await api.get(`/v1/runs?page_size=3${token && `&page_token=${token}`}`);
      paged.push(...json.runs.map((run) => run.run_id));
      token = json.next_page_token;
    }
    const where = (holds) => started.filter(holds).map((run) => run.run_id);
    expect(paged).toEqual(where(() => true));
    expect(await ids(caller, 'route_id=paid')).toEqual(where((run) => run.route_id === 'paid'));
    for (const who of [caller, AUDITOR, approver('a')]) {
      expect(await ids(who, 'session_id=desk-0&status=waiting')).toEqual(
        where((run) => run.session_id === 'desk-0' && run.status === 'waiting'),
      );
    }
    expect(await ids({ sub: 'teller-5' }, 'session_id=desk-0')).toEqual([]);
    expect((await api.get('/v1/runs?page_token=nonsense')).json.code).toBe('INVALID_REQUEST');
  });
});

test("a gate's first decision, sent again, leaves its second visit open", async () => {
  world.bank.on('POST /look', { json: { again: 'yes' } });
  const { json: first } = await world.stack.as(TELLER).start('looping');
  const { json: second } = await world.stack.as(approver('a')).move(first, 'approve');
  expect(second.decision.id).not.toBe(first.decision.id);

  const repeat = await world.stack.as(approver('a')).move(first, 'approve');
  const late = await world.stack.as(approver('b')).move(first, 'approve');
  expect([repeat.json.decision.id, late.json.code]).toEqual([
    second.decision.id,
    'DECISION_CLOSED',
  ]);
  expect(world.bank.requests).toHaveLength(1);
});

test('NUL, lone surrogates and long numbers come back from the store unchanged', async () => {
  const odd = 'A\0B\ud800';
  const data = `{"text":${JSON.stringify(odd)},"id":7615917337495251231,"amount":10.10}`;
  world.bank.on('POST /look', { text: data }).on('POST /pay', { text: data });
  world.model.on('*', completion(odd));
  const teller = world.stack.as(TELLER);
  const waiting = await teller.post('/v1/runs', `{"route_id":"checked","goal":${data}}`);
  const { json: ended } = await world.stack
    .as(approver('a'))
    .move(waiting, 'approve', { comment: odd });

  const { text, json } = await teller.get(`/v1/runs/${ended.run_id}`);
  expect(json.result).toBe(odd);
  for (const name of ['goal', 'look', 'pay']) expect(text).toContain(`"${name}":${data}`);
  const { json: page } = await teller.get(`/v1/runs/${ended.run_id}/events`);
  expect(page.events.find((event) => event.type === 'moved').comment).toBe(odd);
});

test('a write whose reply is past the limit has an unknown outcome', async () => {
  world.bank.on('POST /pay', { json: { text: 'x'.repeat(2 ** 21) } });
  const { json: run } = await world.stack.as(TELLER).start('paid');
  expect(run.decision).toMatchObject({ reason: 'outcome_unknown' });
  expect(world.bank.requests).toHaveLength(1);
});

const storedBytes = async (runId: string) => {
  const [{ bytes }] = await world.stack.query(
    `SELECT (SELECT sum(length(e::text)) FROM runtime.events e WHERE run_id = $1)
       + (SELECT length(r::text) FROM runtime.runs r WHERE id = $1) AS bytes`,
    [runId],
  );
  return Number(bytes);
};

test('fifty steps of 100 kB with twenty gates store each output once', async () => {
  world.bank.on('POST /fetch', { json: { text: 'ok', blob: 'x'.repeat(100_000) } });
  let { json: run } = await world.stack.as(TELLER).start('long');
  for (let gates = 0; gates < 20; gates++) {
    run = (await world.stack.as(approver('a')).move(run, 'approve')).json;
  }
  expect(run.status).toBe('completed');
  expect((await storedBytes(run.run_id)) / 5_000_000).toBeCloseTo(1, 1);
});

test('a history of 50 MB pages, and each output can be fetched whole', async () => {
  const reply = { text: 'ok', blob: 'x'.repeat(500_000) };
  world.bank.on('POST /fetch', { json: reply });
  const teller = world.stack.as(TELLER);
  const run = await teller.waitFor((await teller.start('bulky')).json.run_id);
  const seqs = [];
  for (let token = '0'; token !== undefined;) {
    const { json } = await teller.get(`/v1/runs/${run.run_id}/events?page_token=${token}`);
    seqs.push(...json.events.map((event) => event.seq));
    token = json.next_page_token;
  }
  expect(seqs).toEqual(Array.from({ length: 203 }, (_, n) => n + 1));
  expect((await teller.get(run.outputs.step_7.$shortened.url)).json).toEqual(reply);

  const timeline = `/v1/runs/${run.run_id}/timeline`;
  const { data, seq } = (await teller.get(`${timeline}?page_size=3`)).json.entries[2];
  expect((await teller.get(data.$shortened.url)).json).toMatchObject({ seq, data: reply });
  expect((await teller.get(`${timeline}/204`)).json.code).toBe('NOT_FOUND');
  expect((await teller.get(`${timeline}/0`)).json.code).toBe('INVALID_REQUEST');
});

test('a slow service fills only its own backlog, and its runs all finish later', async () => {
  const teller = world.stack.as(TELLER);
  const crawling = heldReply();
  world.bank.on('POST /crawl', crawling.answer);
  const accepted = [];
  let reply;
  while ((reply = await teller.start('crawled', {}, { wait: 0 })).status === 202) {
    accepted.push(reply.json.run_id);
    expect(accepted.length).toBeLessThan(10);
  }
  expect(reply.json.code).toBe('OVERLOADED');
  expect(accepted.length).toBeGreaterThanOrEqual(4 + 3);
  expect((await teller.start('paid')).json.status).toBe('completed');
  expect(world.bank.received('POST /crawl')).toHaveLength(1);

  crawling.release();
  for (const id of accepted) expect((await teller.waitFor(id)).status).toBe('completed');
  expect(world.bank.received('POST /crawl')).toHaveLength(accepted.length);
});
