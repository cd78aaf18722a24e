import { status } from '@grpc/grpc-js';
import { internal } from '@interlock/proto';
import { describe, expect, test } from 'vitest';
import {
  APPROVER,
  AUDITOR,
  DEFINITIONS,
  openBank,
  OPERATOR,
  outcome,
  PUBLISHER,
  refusalOf,
  REQUESTER,
  STRANGER,
} from './bank';
import { bareCall, bearer } from './protocols';

const { stack, service, hold } = await openBank();
const api = stack.as(REQUESTER);
const ROBOT_OPERATOR = { ...OPERATOR, sub: 'robot', human: false };

const start = async (route: string) => (await api.start(route)).json;
const get = async (who, run, part = '') =>
  outcome(await stack.as(who).get(`/v1/runs/${run.run_id}${part}`));
const post = async (who, run, action) =>
  outcome(await stack.as(who).post(`/v1/runs/${run.run_id}/${action}`));
const move = async (who, run, name, extra?) => outcome(await stack.as(who).move(run, name, extra));
const listed = async (who, query = '') =>
  (await stack.as(who).get(`/v1/runs?${query}`)).json.runs.map((run) => run.run_id);

test("starting needs all of the route's claims", async () => {
  const partly = stack.as({ sub: 'partly', roles: ['operator'], claims: ['refunds:write'] });
  expect(outcome(await partly.start('refund'))).toBe('403 FORBIDDEN');
  expect(service.requests).toEqual([]);
  expect(outcome(await api.start('refund'))).toBe('200');
});

describe('seeing a run', () => {
  const parts = ['', '/events', '/timeline', '/goal', '/outputs/check'];

  test.each([REQUESTER, APPROVER, OPERATOR, AUDITOR])('$sub sees it', async (who) => {
    const run = await start('refund');
    for (const part of parts) expect(await get(who, run, part)).toBe('200');
    expect(await listed(who)).toContain(run.run_id);
  });

  test.each([STRANGER, PUBLISHER, { ...REQUESTER, sub: 'colleague' }])(
    '$sub cannot tell that it exists',
    async (who) => {
      const run = await start('refund');
      for (const part of parts) expect(await get(who, run, part)).toBe('404 NOT_FOUND');
      for (const action of ['cancel', 'resume'])
        expect(await post(who, run, action)).toBe('404 NOT_FOUND');
      const refused = await stack.as(who).move(run, 'approve');
      expect([outcome(refused), refused.json.run]).toEqual(['404 NOT_FOUND', undefined]);
      expect(await listed(who)).toEqual([]);
    },
  );

  test('a decider still sees it afterwards, but no longer in the inbox', async () => {
    const run = await start('refund');
    expect(await listed(APPROVER, 'awaiting=me')).toContain(run.run_id);
    await move(APPROVER, run, 'approve');
    expect(await get(APPROVER, run)).toBe('200');
    expect(await listed(APPROVER, 'awaiting=me')).not.toContain(run.run_id);
  });
});

test('only the initiator makes an agent move', async () => {
  const run = await start('choose');
  const pick = { arguments: { amount: 1 } };
  expect(await move(OPERATOR, run, 'pick', pick)).toMatch(/^403/);
  expect(await move(REQUESTER, run, 'pick', pick)).toBe('200');
});

describe('a human move', () => {
  test.each([
    ['a token that is no person', { ...APPROVER, human: false }],
    ['a person without the role', OPERATOR],
    ['the initiator', { ...APPROVER, sub: REQUESTER.sub }],
    ['an excluded person', { ...APPROVER, sub: 'teller-1' }],
  ])('is refused to %s', async (_, who) => {
    const run = await start('refund');
    expect(await move({ ...who, roles: [...who.roles, 'auditor'] }, run, 'approve')).toMatch(
      /^403/,
    );
    expect(service.received('POST /pay')).toEqual([]);
    expect(await move(APPROVER, run, 'approve')).toBe('200');
    expect(service.received('POST /pay')).toHaveLength(1);
  });

  test("at a gate without roles needs `approver` and the route's claims", async () => {
    const run = await start('freeze');
    const person = { sub: 'approver-b', human: true };
    expect(await move({ ...person, roles: ['approver'] }, run, 'approve')).toBe('404 NOT_FOUND');
    expect(await move({ ...person, claims: ['cards:freeze'] }, run, 'approve')).toBe(
      '404 NOT_FOUND',
    );
    expect(
      await move({ ...person, roles: ['approver'], claims: ['cards:freeze'] }, run, 'approve'),
    ).toBe('200');
  });
});

describe('cancelling', () => {
  test('is for the initiator or an operator', async () => {
    const run = await start('refund');
    for (const who of [APPROVER, AUDITOR])
      expect(await post(who, run, 'cancel')).toBe('403 FORBIDDEN');
    expect(await post(REQUESTER, run, 'cancel')).toBe('200');
    expect(await post(ROBOT_OPERATOR, await start('refund'), 'cancel')).toBe('200');
  });

  test('after an approved write is for an operator alone', async () => {
    const release = hold('POST /receipt');
    const run = await start('refund');
    await move(APPROVER, run, 'approve', { wait: 0 });
    await service.waitFor('POST /receipt');
    expect(await post(REQUESTER, run, 'cancel')).toBe('403 FORBIDDEN');
    expect(await post(OPERATOR, run, 'cancel')).toBe('200');
    release();
  });
});

describe('only a person with `operator`', () => {
  const others = [REQUESTER, AUDITOR, ROBOT_OPERATOR];

  test('resumes a failed run', async () => {
    service.on('POST /echo', { status: 400 }, { json: {} });
    const run = await start('chat');
    expect(run.status).toBe('failed');
    for (const who of others) expect(await post(who, run, 'resume')).toMatch(/^403/);
    expect((await stack.as(OPERATOR).post(`/v1/runs/${run.run_id}/resume`)).json.status).toBe(
      'completed',
    );
  });

  test('settles an unknown outcome', async () => {
    service.on('POST /pay', 'drop');
    const run = (await stack.as(APPROVER).move(await start('refund'), 'approve')).json;
    expect(run.decision.reason).toBe('outcome_unknown');
    for (const who of [...others, APPROVER])
      expect(await move(who, run, 'confirm_done')).toMatch(/^403/);
    expect(await move(OPERATOR, run, 'confirm_done')).toBe('200');
  });

  test('settles an escalation', async () => {
    service.on('POST /echo', { status: 400 });
    const run = (await api.move(await start('echo'), 'escalate')).json;
    for (const who of others) expect(await move(who, run, 'abandon')).toMatch(/^403/);
    expect(await move(OPERATOR, run, 'abandon')).toBe('200');
  });

  test('erases an ended run', async () => {
    const run = await start('echo');
    for (const who of others) expect(await post(who, run, 'erase')).toMatch(/^403/);
    expect((await stack.as(OPERATOR).post(`/v1/runs/${run.run_id}/erase`)).json.erased).toBe(true);
  });
});

test('export and replay are for auditors and operators', async () => {
  const run = await start('echo');
  expect(await get(REQUESTER, run, '/export')).toBe('403 FORBIDDEN');
  const [{ plan }] = await stack.query(
    "SELECT plan FROM catalogue.route_versions WHERE route_id = 'echo'",
  );
  const replay = (who) => stack.as(who).post('/v1/routes/echo/replay', { plan, limit: 1 });
  expect(outcome(await replay(REQUESTER))).toBe('403 FORBIDDEN');

  for (const who of [AUDITOR, OPERATOR]) {
    expect(await get(who, run, '/export')).toBe('200');
    const lines = (await replay(who)).text.trimEnd().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([
      { type: 'total', runs: 1 },
      { type: 'verdict', run_id: run.run_id, verdict: 'same' },
    ]);
  }
});

describe('publishing', () => {
  const apply = async (who, text) =>
    outcome(
      await stack
        .as(who)
        .post('/v1/apply', { files: [{ path: 'bank.yaml', text }], dry_run: true }),
    );
  const activate = async (who) =>
    outcome(await stack.as(who).post('/v1/routes/echo/activate', { version: 1 }));

  test('needs `publisher`', async () => {
    expect([await apply(OPERATOR, DEFINITIONS), await activate(OPERATOR)]).toEqual([
      '403 FORBIDDEN',
      '403 FORBIDDEN',
    ]);
    expect([await apply(PUBLISHER, DEFINITIONS), await activate(PUBLISHER)]).toEqual([
      '200',
      '200',
    ]);
  });

  test.each([
    ['controls', DEFINITIONS.replace('controls: { approval: true }', '')],
    ['effect', DEFINITIONS.replace('effect: write', 'effect: idempotent')],
  ])("needs `control-owner` too, to weaken a tool's %s", async (_, weakened) => {
    expect(await apply(PUBLISHER, weakened)).toBe('403 FORBIDDEN');
    expect(await apply({ sub: 'owner', roles: ['control-owner'] }, weakened)).toBe('403 FORBIDDEN');
    expect(await apply({ sub: 'owner', roles: ['publisher', 'control-owner'] }, weakened)).toBe(
      '200',
    );
  });
});

test.each([
  ['runtime', () => stack.runtimes[0].address, internal.RuntimeServiceService.listRuns],
  ['catalogue', () => stack.catalogue.address, internal.CatalogueServiceService.listRoutes],
  ['hydrator', () => stack.hydrator.address, internal.HydratorServiceService.getPlan],
])(
  'the %s refuses everyone but our own services, an operator included',
  async (_, address, method) => {
    const operator = bearer(await stack.token(OPERATOR));
    const call = (to, headers) => refusalOf(bareCall(to, method, Buffer.alloc(0), headers));
    for (const headers of [{}, operator, { 'interlock-secret': 'x'.repeat(43) }]) {
      expect((await call(address(), headers)).code).toBe(status.UNAUTHENTICATED);
    }
    expect((await call(stack.grpc, operator)).code).toBe(status.UNIMPLEMENTED);
  },
);
