import { describe, expect, test } from 'vitest';
import { completion, type Reply } from '../harness';
import { CHAT, lettersOf, PAID, useBankStack } from './bank-stack';
import { child, rpc, stageList, tool } from './routes';

const BY_DEFAULT = { retry: undefined };
const WRITE = { id: 'write', llm_role: 'synthesis' };

const DEFINITIONS = [
  tool('look', { effect: 'read', ...BY_DEFAULT }),
  tool('hold', { effect: 'idempotent', ...BY_DEFAULT }),
  tool('pay', BY_DEFAULT),
  tool('undo', BY_DEFAULT),
  tool('capped', { retry: { attempts: 2, backoff: '5ms' } }),
  tool('brief', { effect: 'read', retry: { within: '300ms', backoff: '20ms' } }),
  rpc('rpc_read', { effect: 'read' }),
  rpc('rpc_hold', { effect: 'idempotent' }),
  rpc('rpc_pay'),
  child('pay', 'amount'),
  ...['look', 'hold', 'pay', 'capped', 'brief', 'rpc_read', 'rpc_hold', 'rpc_pay'].flatMap((id) =>
    stageList(id, [id]),
  ),
  ...stageList('parent', ['start_pay']),
  ...stageList('undoable', [{ id: 'pay', tool: 'pay', compensate: 'undo' }, 'look']),
  ...stageList('write', [WRITE]),
  ...stageList('label', [{ id: 'label', llm_role: 'classify', labels: ['yes', 'no'] }]),
];

const { shared, rested, start, keys } = useBankStack(DEFINITIONS, { testClock: true });

const UNKNOWN = { status: 'waiting', decision: { reason: 'outcome_unknown' } };

test('with default settings, thirty runs outlast a service and a model that are away for 3 s', async () => {
  const { bank, teller } = shared;
  const routes = ['look', 'hold', 'undoable', 'parent', 'write'].flatMap((id) => Array(6).fill(id));
  await bank.close();
  const started = await Promise.all(routes.map((id) => teller.start(id, {}, { wait: 0 })));
  const { clock } = shared.stack;
  const backAt = clock.now() + 3000;
  await clock.fastForward(() => clock.now() >= backAt);
  await bank.listen(Number(new URL(bank.url).port));
  await clock.advance(5000);

  const runs = await Promise.all(started.map(rested));
  expect(runs.map(({ status }) => status)).toEqual(Array(30).fill('completed'));
  expect([keys('pay').length, new Set(keys('pay')).size, keys('undo')]).toEqual([12, 12, []]);
});

test('a call is given up at the end of retry.within', async () => {
  shared.bank.on('POST /brief', { status: 503 });
  expect(await start('brief')).toMatchObject({ status: 'failed', error: { code: 'HTTP_503' } });
  expect(keys('brief').length).toBeLessThan(10);
});

test('a throttled attempt does not count against retry.attempts', async () => {
  shared.bank.on('POST /capped', ...Array(4).fill({ status: 429 }), PAID);
  expect((await start('capped')).status).toBe('completed');
  expect(lettersOf(keys('capped'))).toBe('a a a a a');
});

describe.each([
  ['Retry-After', { 'retry-after': '1798761600' }],
  ['Retry-After with 400 digits', { 'retry-after': '9'.repeat(400) }],
  ['Retry-After as a date', { 'retry-after': 'Fri, 01 Jan 2083 00:00:00 GMT' }],
  ['retry-after-ms', { 'retry-after-ms': '3600000' }],
])('a 429 whose %s ends after the last retry', (_, headers) => {
  test.each([
    ['pay', 'POST /pay'],
    ['write', CHAT],
  ])('fails %s at once', async (route, call) => {
    shared.bank.on(call, { status: 429, headers });
    expect(await start(route)).toMatchObject({ status: 'failed', error: { code: 'HTTP_429' } });
    expect(shared.bank.requests).toHaveLength(1);
  });
});

test('a compensation that is throttled for years waits for an operator', async () => {
  const throttled = { status: 429, headers: { 'retry-after': '1798761600' } };
  shared.bank.on('POST /look', { status: 400 }).on('POST /undo', throttled);
  expect((await start('undoable')).decision.failure.code).toBe('HTTP_429');
  expect(keys('undo')).toHaveLength(1);
});

test.each([
  [408, 'look', 'completed', 'a a'],
  [408, 'hold', 'completed', 'a a'],
  [408, 'pay', 'waiting', 'a'],
  [425, 'pay', 'completed', 'a a'],
  [409, 'hold', 'failed', 'a'],
])('after a %i, the run of %s is %s, with the keys %s', async (status, route, end, letters) => {
  shared.bank.on(`POST /${route}`, { status }, PAID);
  expect([(await start(route)).status, lettersOf(keys(route))]).toEqual([end, letters]);
});

test.each<Reply>(['drop', { status: 504 }])(
  'after %j, an idempotent call takes a 409 to mean that the first attempt is still at work',
  async (lost) => {
    shared.bank.on('POST /hold', lost, { status: 409 }, PAID);
    expect((await start('hold')).outputs.hold).toEqual(PAID.json);
    expect(lettersOf(keys('hold'))).toBe('a a a');
  },
);

test.each([
  ['rpc_read', ['ABORTED'], { status: 'completed' }, 'a a'],
  ['rpc_pay', ['ABORTED'], { error: { code: 'GRPC_ABORTED' } }, 'a'],
  ['rpc_hold', ['UNAVAILABLE', 'ABORTED'], { status: 'completed' }, 'a a a'],
  ['rpc_pay', Array(3).fill('RESOURCE_EXHAUSTED 1'), { status: 'completed' }, 'a a a a'],
  ['rpc_pay', ['RESOURCE_EXHAUSTED 1798761600000'], { status: 'failed' }, 'a'],
  ['rpc_pay', ['RESOURCE_EXHAUSTED -1'], { status: 'failed' }, 'a'],
  ['rpc_hold', ['UNAVAILABLE -1'], UNKNOWN, 'a'],
])('over gRPC, %s that meets %j ends with %j', async (route, answers, end, letters) => {
  shared.ledger.script(...answers);
  expect(await start(route)).toMatchObject(end);
  expect(lettersOf(shared.ledger.keys)).toBe(letters);
});

describe('a model', () => {
  test.each([
    { error: { code: 429, message: 'slow down' } },
    { choices: [{ finish_reason: 'error', message: { content: 'Ha' }, error: { code: 502 } }] },
  ])('is asked again after a 200 with %j', async (json) => {
    shared.bank.on(CHAT, { json }, completion('Done.'));
    expect((await start('write')).result).toBe('Done.');
  });

  test('whose account is empty is asked once, and the error says why', async () => {
    const error = { code: 'insufficient_quota', message: 'key-of-the-model is out of credit.' };
    shared.bank.on(CHAT, { status: 429, json: { error } });
    const run = await start('write');

    expect(run.error.message).toContain('answered 429: [credential] is out of credit.');
    expect(shared.bank.requests).toHaveLength(1);
    const exported = await shared.operator.get(`/v1/runs/${run.run_id}/export`);
    expect(exported.text).toContain('out of credit');
    expect(exported.text + shared.stack.logs()).not.toContain('key-of-the-model');
  });

  test('is asked in words once it refuses response_format, but not for a throttle', async () => {
    const json = { error: { message: 'No capacity for response_format.' } };
    shared.bank.on(
      CHAT,
      { status: 429, json },
      { status: 400, json },
      completion('{"label":"no"}'),
    );

    expect((await start('label')).outputs.label).toEqual({ label: 'no' });
    const formats = shared.bank.requests.slice(0, 3).map(({ json }) => json.response_format?.type);
    expect(formats).toEqual(['json_schema', 'json_schema', undefined]);
  });
});
