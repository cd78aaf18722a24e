import { InterlockClient } from '@interlock/client';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Api } from '../harness';
import {
  approver,
  AUDITOR,
  call,
  childTool,
  DAY_MS,
  gate,
  OPERATOR,
  replicaOf,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from '../runtime/world';

const OTHER = { sub: 'teller-2' };
const SENIOR = { sub: 'senior-1', human: true, roles: ['senior'] };
const APPROVER = approver('a');
const HOUR_MS = 3_600_000;

const pay = (timeout: string, more = {}) =>
  route(
    'pay',
    [
      call('look'),
      {
        id: 'size',
        branch: { value: 'goal.size', cases: { small: 'send', large: 'review', huge: 'board' } },
      },
      { ...gate('board', { roles: ['senior'] }), next: 'send' },
      gate('review', { timeout, on_timeout: 'reject', notify: 'tell' }),
      call('send'),
    ],
    more,
  );

const world = useWorld({
  testClock: true,
  definitions: yaml(
    tool('look', 'read'),
    tool('tell'),
    tool('send'),
    tool('charge', 'write', { redact: ['card_id'] }),
    tool('vault', 'read', { redact: ['token'] }),
    childTool('start_inner', 'inner'),
    ...pay('30d'),
    ...route('plain', [call('look')]),
    ...route('named', [call('look')], {
      keys: { order: 'goal.order.number', shop: "'shop-' + goal.shop" },
    }),
    ...route('card', [call('charge')]),
    ...route('learns', [gate('review'), call('vault')], {
      keys: { order: 'goal.order', part: 'goal.ref.substring(0, 6)' },
    }),
    ...route('inner', [gate('review', { timeout: '2d', on_timeout: 'reject' })]),
    ...route('outer', [
      call('look', { private: true }),
      call('start_inner', { input: { case_id: 'outputs.look.case' } }),
    ]),
  ),
});

const queryOf = (filter: object) => new URLSearchParams(filter as Record<string, string>);

async function listAll(api: Api, filter: object, pageSize = 200): Promise<any[]> {
  const runs = [];
  for (let token = ''; ;) {
    const reply = await api.get(
      `/v1/runs?${queryOf({ ...filter, page_size: pageSize, page_token: token })}`,
    );
    expect(reply.status, reply.text).toBe(200);
    runs.push(...reply.json.runs);
    if (!(token = reply.json.next_page_token)) return runs;
  }
}

const idsOf = (runs: any[]) => runs.map((run) => run.run_id);
const found = async (q: string, caller: object = OPERATOR, more = {}) =>
  idsOf(await listAll(world.stack.as(caller as any), { q, ...more }));
const start = async (id: string, goal: unknown, caller = TELLER) =>
  (await world.stack.as(caller).start(id, goal)).json;
const storedTerms = async () =>
  (await world.stack.query('SELECT term FROM runtime.run_keys')).map(({ term }) => term);

describe('keys', () => {
  test('are the fields that end in _id, unless the route names its own', async () => {
    const goal = {
      order_id: 'K-1',
      n_id: 7,
      note: 'x',
      list_id: [1],
      none_id: null,
      deep: { a_id: 'b' },
    };
    const plain = await start('plain', goal);
    const named = await start('named', {
      order: { number: 'K-2' },
      shop: 'north',
      order_id: 'K-3',
    });
    const partial = await start('named', { shop: 'south' });
    expect([plain.keys, named.keys, partial.keys]).toEqual([
      { order_id: 'K-1', n_id: '7' },
      { order: 'K-2', shop: 'shop-north' },
      { shop: 'shop-south' },
    ]);
    const listed = await listAll(world.stack.as(TELLER), { q: 'k-' });
    expect(listed.map((run) => run.keys)).toEqual([named.keys, plain.keys]);
  });

  test('are bounded in number and length', async () => {
    const many = Array.from({ length: 12 }, (_, n) => [`f${n}_id`, `many-${n}`]);
    const widest = '\u0390'.repeat(200);
    const odd = { long_id: 'x'.repeat(201), nul_id: 'a\0b', half_id: '\ud800', wide_id: widest };
    const run = await start('plain', { ...odd, ...Object.fromEntries(many) });
    expect(run.keys).toEqual({ wide_id: widest, ...Object.fromEntries(many.slice(0, 7)) });
    expect(await found('many-')).toEqual([run.run_id]);
  });

  test('never hold what a capability redacts', async () => {
    const run = await start('card', {
      card_id: '4111-1111',
      copy_id: 'of 4111-1111',
      user_id: 'card-user',
    });
    const short = await start('card', { card_id: 7 });
    expect([run.keys, short.keys]).toEqual([{ user_id: 'card-user' }, undefined]);
    expect((await storedTerms()).join()).not.toContain('4111');
  });

  test('lose what the run later learns to be secret', async () => {
    world.bank.on('POST /vault', { json: { token: 'tok-12345678' } });
    const run = await start('learns', { order: 'L-1', ref: 'tok-12345678' });
    expect(await found('tok-')).toEqual([run.run_id]);
    const { json: ended } = await world.stack.as(APPROVER).move(run, 'approve');
    expect(ended.keys).toEqual({ order: 'L-1' });
    expect(await listAll(world.stack.as(TELLER), { q: 'L-1' })).toMatchObject([
      { keys: ended.keys },
    ]);
    expect(await found('tok-')).toEqual([]);
    expect(await storedTerms()).not.toContain('tok-12');
  });

  test('are erased with their run', async () => {
    const { run_id } = await start('plain', { order_id: 'gone-1' });
    const { json } = await world.stack.as(OPERATOR).post(`/v1/runs/${run_id}/erase`);
    expect(json).toMatchObject({ erased: true });
    expect(json.keys).toBeUndefined();
    expect(await found('gone')).toEqual([]);
    expect(await found(run_id)).toEqual([run_id]);
    expect(await storedTerms()).not.toContain('gone-1');
  });

  test('of a private child do not exist, and the initiator does not find the child', async () => {
    world.bank.on('POST /look', { json: { case: 'hidden-9' } });
    const { stack } = world;
    const outer = await stack
      .as(TELLER)
      .waitFor((await start('outer', {})).run_id, (run) => run.children);
    const id = outer.children[0].run_id;
    const child = await stack.as(OPERATOR).waitFor(id);
    expect(child.keys).toBeUndefined();
    expect(await found('hidden')).toEqual([]);
    const deadlineFor = async (caller: any) =>
      (await listAll(stack.as(caller), { route_id: 'inner', sort: 'deadline' })).map(
        (run) => run.deadline,
      );
    expect(await deadlineFor(OPERATOR)).toEqual([child.decision.deadline]);
    expect(await deadlineFor(APPROVER)).toEqual([child.decision.deadline]);
    expect(await deadlineFor(TELLER)).toEqual([]);
  });
});

describe('a search', () => {
  test.each([
    ['Straße-7', 'STRASSE'],
    ['ΟΔΟΣΤ-1', 'οδος'],
    ['İzmir-3', 'izm'],
    ['Caf\u00e9-1', 'CAFE\u0301'],
    ['100%_\\x', '100%_\\'],
    ['😀 smile', ' 😀 '],
  ])('finds %s by %s', async (order_id, q) => {
    const { run_id } = await start('plain', { order_id });
    expect(await found(q)).toEqual([run_id]);
  });

  test.each(['%', '_', '\\', '\0', 'k\0', "' OR true --", '1%0'])('takes %j as text', async (q) => {
    expect(await found(q)).toEqual([]);
    expect(await found(q, OPERATOR, { sort: 'deadline' })).toEqual([]);
  });

  test('shows only what the caller may see, in their namespace', async () => {
    const { run_id } = await start('plain', { order_id: 'mine-1' });
    expect(await found('MINE', TELLER)).toEqual([run_id]);
    expect(await found(run_id.slice(0, -3).toUpperCase(), TELLER)).toEqual([run_id]);
    for (const q of ['mine', run_id]) {
      const { text } = await world.stack.as(OTHER).get(`/v1/runs?q=${q}`);
      expect(text).toBe('{"runs":[]}');
      const { peer, as } = replicaOf(world.stack, 0, 'cards');
      const { view } = await peer.listRuns({ caller: as(AUDITOR), filter: { q } } as any);
      expect(view?.runs).toEqual([]);
    }
  });
});

test.each([
  ['since=yesterday', 'since: must be a date such as'],
  ['until=2027-02-30', 'until: must be a date such as'],
  ['since=2027-01-01T10:00:00', 'with its zone'],
  ['since=2027-02-01&until=2027-01-01', 'since must not be later than until'],
  ['route_version=v2', 'route_version'],
  ['reason=bored', '"approval"'],
  ['warning=yes', 'warning: must be true or false'],
  ['sort=oldest', '"deadline"'],
  ['q=%20', 'only white space'],
  [`q=${'x'.repeat(257)}`, '256'],
  ['page_token=5_00000000-0000-0000-0000-000000000000', 'in this order'],
])('%s is refused with its cause', async (query, cause) => {
  const { status, json } = await world.stack.as(OPERATOR).get(`/v1/runs?${query}`);
  expect([status, json.detail]).toEqual([400, expect.stringContaining(cause)]);
});

describe('filters', () => {
  let middle: string;

  beforeAll(async () => {
    const { stack, bank } = world;
    bank.on('*', {});
    bank.on('POST /send', ({ json }) => ({ status: json.status ?? 200 }));
    bank.on('POST /tell', ({ json }) => ({ status: json.mute ? 400 : 200 }));
    const goals = [
      { size: 'small' },
      { size: 'small', status: 422 },
      { size: 'small', status: 500 },
      { size: 'large' },
      { size: 'large', mute: true },
      { size: 'huge' },
    ];
    let count = 0;
    for (const timeout of ['30d', '10d']) {
      await stack.apply(yaml(...pay(timeout)));
      for (const caller of [TELLER, OTHER]) {
        for (const goal of goals) await start('pay', { ...goal, order_id: `P-${count++}` }, caller);
      }
      await stack
        .as(APPROVER)
        .move(await start('pay', { size: 'large', order_id: 'P-ok' }), 'approve');
      await stack.clock.advance(timeout === '30d' ? DAY_MS : HOUR_MS);
      middle ??= (await start('plain', {})).created_at;
    }
    await stack.as(TELLER).start('plain', {}, { session_id: 's-1' });
  });

  const errorOf = (run: any) => (run.error ?? run.decision?.failure)?.code;
  const RULES: Record<string, (run: any, value: any) => boolean> = {
    q: (run, q) =>
      [run.run_id, ...Object.values(run.keys ?? {})].some((key) => key.toLowerCase().startsWith(q)),
    since: (run, time) => run.created_at >= time,
    until: (run, time) => run.created_at < time,
    reason: (run, reason) => run.decision?.reason === reason,
    error: (run, code) => errorOf(run) === code,
    warning: (run, wanted) => (run.warning !== undefined) === wanted,
    awaiting: (run) => run.decision?.moves.length > 0,
  };
  const byDeadline = (runs: any[]) => [
    ...runs
      .filter((run) => run.decision?.deadline)
      .reverse()
      .sort((a, b) => a.decision.deadline.localeCompare(b.decision.deadline)),
    ...runs.filter((run) => !run.decision?.deadline),
  ];

  test.each([OPERATOR, TELLER, APPROVER, SENIOR])(
    'give $sub, alone and combined and over pages, the runs whose own views match',
    async (caller) => {
      const api = world.stack.as(caller);
      const stored = await world.stack.query('SELECT id FROM runtime.runs ORDER BY id DESC');
      const replies = await Promise.all(stored.map(({ id }) => api.get(`/v1/runs/${id}`)));
      const views = replies.flatMap(({ status, json }) => (status === 200 ? json : []));
      const filters: object[] = [
        { since: middle },
        { until: middle },
        { route_id: 'pay' },
        { route_version: 2 },
        { status: 'waiting' },
        { state: 'review' },
        { reason: 'gate' },
        { error: 'HTTP_422' },
        { error: 'HTTP_500' },
        { warning: true },
        { warning: false },
        { session_id: 's-1' },
        { q: 'p-1' },
        { q: '0' },
        { awaiting: 'me' },
      ];
      if (caller === OPERATOR)
        filters.push({ reason: 'outcome_unknown', route_version: 1, q: 'p' });
      const pairs = filters.flatMap((one, at) =>
        [3, 7].map((step) => ({ ...one, ...filters[(at + step) % 15] })),
      );
      for (const filter of [
        {},
        ...filters,
        ...pairs,
        { awaiting: 'me', state: 'review', q: 'p-' },
      ]) {
        const wanted = views.filter((run) =>
          Object.entries(filter).every(
            ([name, value]) => RULES[name]?.(run, value) ?? run[name] === value,
          ),
        );
        const label = JSON.stringify(filter);
        if (caller === OPERATOR && filters.includes(filter)) expect(wanted, label).not.toEqual([]);
        const size = Math.max(2, Math.ceil(wanted.length / 3));
        expect(idsOf(await listAll(api, filter, size)), label).toEqual(idsOf(wanted));
        const sorted = await listAll(api, { ...filter, sort: 'deadline' }, size);
        expect(idsOf(sorted), `${label} by deadline`).toEqual(idsOf(byDeadline(wanted)));
      }
    },
  );

  test('a summary says why its run matched', async () => {
    const filter = { route_id: 'pay', q: 'P-2', until: middle };
    expect(await listAll(world.stack.as(TELLER), filter)).toMatchObject([
      { keys: { order_id: 'P-2' }, reason: 'outcome_unknown', error_code: 'HTTP_500' },
    ]);
  });

  test('the client takes them over gRPC', async () => {
    const { stack } = world;
    const client = new InterlockClient({ address: stack.grpc, token: await stack.token(TELLER) });
    const filter = { q: 'p-', until: middle, routeVersion: 1, warning: false, reason: 'gate' };
    const { runs } = await client
      .listRuns({ ...filter, sort: 'deadline' })
      .finally(() => client.close());
    expect(runs).toMatchObject([
      { keys: { order_id: 'P-3' }, deadline: expect.any(Date) },
      { keys: { order_id: 'P-5' }, deadline: undefined },
    ]);
  });

  test('the command line takes them, and shows keys', async () => {
    const args = [
      '-q',
      'p-4',
      '--warning',
      '--since',
      '30d',
      '--sort',
      'deadline',
      '--roles',
      'operator',
    ];
    const { stdout } = await world.stack.cli(['runs', ...args]);
    expect(stdout.trim().split('\n')).toEqual([
      expect.stringMatching(/DEADLINE +BY +KEYS$/),
      expect.stringMatching(/pay v1 +waiting +review .* order_id=P-4$/),
    ]);
  });
});

test('a step changes no indexed column', async () => {
  const { stack, bank } = world;
  const steps = ['a', 'b', 'c'].map((id) => ({ id, tool: 'look' }));
  await stack.apply(yaml(...route('steps', steps, { limits: { timeout: '1h' } })));
  const indexes = await stack.query(`SELECT indexdef FROM pg_indexes WHERE tablename = 'runs'`);
  const indexed = indexes.map(({ indexdef }) => indexdef.split('USING')[1]).join();
  const rows: Record<string, unknown>[] = [];
  bank.on('POST /look', async () => {
    rows.push((await stack.query(`SELECT * FROM runtime.runs WHERE route_id = 'steps'`))[0]);
    return {};
  });
  await start('steps', { order_id: 'hot' });
  const changed = Object.keys(rows[0]).filter(
    (name) => String(rows[0][name]) !== String(rows[2][name]),
  );
  expect(changed).toContain('state');
  expect(changed.filter((name) => new RegExp(`\\b${name}\\b`).test(indexed))).toEqual([]);
});
