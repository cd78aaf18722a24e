import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import {
  type Api,
  completion,
  type Reply,
  type Stack,
  type StandIn,
  startStack,
  startStandIn,
} from '../harness';
import { APPROVER, asYaml, OPERATOR, stageList, TELLER, tool } from './routes';

const RECEIPT = { type: 'object', required: ['receipt'] };
const PAID = { json: { receipt: 1 } };

const DEFINITIONS = asYaml([
  tool('look', { effect: 'read', output_schema: RECEIPT }),
  tool('hold', { effect: 'idempotent', output_schema: RECEIPT }),
  tool('pay', { output_schema: RECEIPT }),
  tool('hasty', { timeout: '1s' }),
  tool('book', { reconcile: 'find' }),
  tool('find', { effect: 'read' }),
  tool('undo'),
  tool('next'),
  tool('far', {
    invoke: { service: 'away', url: '/far' },
    retry: { attempts: 9, backoff: '50ms' },
  }),
  ...['look', 'hold', 'hasty', 'far'].flatMap((id) => stageList(id, [id])),
  ...stageList('pay', [{ id: 'pay', tool: 'pay', on_failure: 'next', next: 'end' }, 'next']),
  ...stageList('book', ['book', 'next']),
  ...stageList('gated', [{ id: 'pay', tool: 'pay', side_effect: true }]),
  ...stageList('undoable', [{ id: 'pay', tool: 'pay', compensate: 'undo' }, 'next']),
]);

let stack: Stack;
let bank: StandIn;
let away: StandIn;
let teller: Api;
let operator: Api;

beforeAll(async () => {
  [bank, away] = await Promise.all([startStandIn(), startStandIn()]);
  await away.close();
  const services = { bank: { url: bank.url }, away: { url: away.url } };
  const models = { default: { url: bank.url, name: 'stand-in' } };
  const settings = { services, models, limits: { reply_size: '64KiB' } };
  stack = await startStack({ settings, definitions: DEFINITIONS, testClock: true });
  [teller, operator] = [stack.as(TELLER), stack.as(OPERATOR)];
});

afterAll(async () => {
  await stack?.stop();
  await bank?.close();
});

beforeEach(() => {
  bank.reset();
  bank.on('*', PAID).on('POST /chat/completions', completion('Done.'));
});

const start = async (route: string) => (await teller.start(route, { amount: 5 })).json;
const begin = async (route: string) => (await teller.start(route, {}, { wait: 0 })).json.run_id;
const settle = async (run: any, move: string, more?: any) =>
  (await operator.move(run, move, more)).json;
const keys = (path: string) =>
  bank.received(`POST /${path}`).map(({ headers }) => headers['idempotency-key']);

function expectSent(path: string, times: number) {
  expect(keys(path)).toEqual(Array(times).fill(keys(path)[0]));
}

const UNKNOWN = { status: 'waiting', decision: { reason: 'outcome_unknown' } };

const INTERRUPTIONS: [string, Reply][] = [
  ['HTTP_503', { status: 503 }],
  ['CONNECTION_BROKEN', 'drop'],
];

const UNUSABLE: [string, Reply][] = [
  ['REDIRECTED', { status: 307, headers: { location: '/next' } }],
  ['REPLY_TOO_LARGE', { json: { receipt: 'x'.repeat(70_000) } }],
  ['REPLY_UNREADABLE', { text: '{"receipt":', headers: { 'content-type': 'application/json' } }],
  ['INVALID_OUTPUT', { json: {} }],
];

describe('a read', () => {
  test.each(INTERRUPTIONS)('is retried under one key after %s, then fails', async (code, reply) => {
    bank.on('POST /look', reply);
    expect(await start('look')).toMatchObject({ status: 'failed', error: { code } });
    expectSent('look', 3);
  });

  test.each(UNUSABLE)('fails at once with %s', async (code, reply) => {
    bank.on('POST /look', reply);
    expect(await start('look')).toMatchObject({ status: 'failed', error: { code } });
    expect(bank.requests).toHaveLength(1);
  });

  test('is retried no sooner than Retry-After', async () => {
    const times: number[] = [];
    const timed = (reply: Reply) => () => (times.push(stack.clock.now()), reply);
    bank.on('POST /look', timed({ status: 503, headers: { 'retry-after': '1' } }), timed(PAID));

    const run = start('look');
    await bank.waitFor('POST /look');
    await stack.clock.fastForward(() => times.length === 2);
    expect((await run).status).toBe('completed');
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
  });

  test('keeps its key when an operator resumes the run, if it was never refused', async () => {
    bank.on('POST /look', 'drop', 'drop', 'drop', PAID);
    const { run_id } = await start('look');
    expect((await operator.post(`/v1/runs/${run_id}/resume`)).json.status).toBe('completed');
    expectSent('look', 4);
  });
});

describe('an idempotent call', () => {
  test('is retried, and is unknown when its attempts run out', async () => {
    bank.on('POST /hold', 'drop');
    expect(await start('hold')).toMatchObject(UNKNOWN);
    expectSent('hold', 3);
  });

  test('is unknown when a refusal follows an attempt that may have applied', async () => {
    bank.on('POST /hold', 'drop', { status: 422 });
    expect(await start('hold')).toMatchObject(UNKNOWN);
  });
});

describe('a write', () => {
  test.each([...INTERRUPTIONS, ...UNUSABLE])(
    'waits for an operator after %s, and is neither resent nor handed to on_failure',
    async (code, reply) => {
      bank.on('POST /pay', reply);
      expect(await start('pay')).toMatchObject({
        status: 'waiting',
        decision: { reason: 'outcome_unknown', failure: { code }, moves: [] },
      });
      expect(bank.requests).toHaveLength(1);
    },
  );

  test('is unknown after a timeout', async () => {
    bank.on('POST /hasty', 'hang');
    expect((await start('hasty')).decision.failure.code).toBe('TIMEOUT');
    await bank.requests[0].closed;
    expectSent('hasty', 1);
  });

  test('is unknown when its 200 breaks off', async () => {
    bank.on('POST /pay', (_, response) => {
      response.writeHead(200).write('{"rec', () => response.destroy());
      return 'hang';
    });
    expect(await start('pay')).toMatchObject(UNKNOWN);
  });

  test('is retried after a 429', async () => {
    bank.on('POST /pay', { status: 429 }, PAID);
    expect((await start('pay')).outputs.pay).toEqual({ receipt: 1 });
    expectSent('pay', 2);
  });

  test('is retried while its service is down, and arrives once', async () => {
    const runId = await begin('far');
    await expect
      .poll(async () => (await teller.get(`/v1/runs/${runId}/events`)).text, { timeout: 60_000 })
      .toContain('UNREACHABLE');
    await away.on('*', PAID).listen(Number(new URL(away.url).port));

    expect((await teller.waitFor(runId)).status).toBe('completed');
    expect(away.requests).toHaveLength(1);
    await away.close();
  });

  test('that is refused is a plain failure', async () => {
    bank.on('POST /pay', { status: 422 });
    expect((await start('pay')).status).toBe('completed');
    expectSent('pay', 1);
    expectSent('next', 1);
  });
});

describe('an operator', () => {
  beforeEach(() => void bank.on('POST /pay', 'drop', PAID));

  test('confirms an unknown write, with the reply that it would have had', async () => {
    const run = await settle(await start('pay'), 'confirm_done', {
      arguments: { output: { receipt: 9 } },
    });
    expect(run).toMatchObject({ status: 'completed', outputs: { pay: { receipt: 9 } } });
    expectSent('pay', 1);
  });

  test('has it sent again under its key, which the initiator cannot', async () => {
    const run = await start('pay');
    expect((await teller.move(run, 'retry')).status).toBe(403);
    expect((await settle(run, 'retry')).status).toBe('completed');
    expectSent('pay', 2);
  });

  test('abandons it, and the run cannot be resumed', async () => {
    const run = await settle(await start('pay'), 'abandon');
    expect(run.status).toBe('failed');
    expect((await operator.post(`/v1/runs/${run.run_id}/resume`)).status).toBe(422);
    expectSent('pay', 1);
  });

  test('reopens the gate by retrying an approved write', async () => {
    const approver = stack.as(APPROVER);
    const unknown = await approver.move(await start('gated'), 'approve');
    const reopened = await settle(unknown, 'retry');

    expect(reopened.decision.reason).toBe('approval');
    expectSent('pay', 1);
    expect((await approver.move(reopened, 'approve')).json.status).toBe('completed');
    expectSent('pay', 2);
  });
});

describe('reconcile', () => {
  beforeEach(() => void bank.on('POST /book', 'drop', PAID));

  test('gets the same body and key, and its output stands for the lost reply', async () => {
    bank.on('POST /find', { json: { done: true, output: { receipt: 7 } } });
    expect((await start('book')).outputs.book).toEqual({ receipt: 7 });

    const [book, find] = bank.requests;
    expect([find.path, find.text, keys('find')]).toEqual(['/find', book.text, keys('book')]);
    expectSent('book', 1);
  });

  test('has the write sent again by saying that it never applied', async () => {
    bank.on('POST /find', { json: { done: false } });
    expect((await start('book')).status).toBe('completed');
    expectSent('book', 2);
  });

  test.each<Reply>([{ status: 500 }, { status: 404 }, { json: {} }, { json: { done: 'false' } }])(
    'leaves it to an operator by answering %j',
    async (reply) => {
      bank.on('POST /find', reply);
      expect(await start('book')).toMatchObject(UNKNOWN);
      expectSent('book', 1);
    },
  );
});

describe('a cancel during a write', () => {
  async function cancelThenAnswer(reply: Reply) {
    let answer!: (reply: Reply) => void;
    bank.on('POST /pay', () => new Promise((resolve) => (answer = resolve)));
    const runId = await begin('undoable');
    await bank.waitFor('POST /pay');
    expect((await teller.post(`/v1/runs/${runId}/cancel?wait=0`)).json.status).toBe('running');
    answer(reply);
    return teller.waitFor(runId);
  }

  test('lets it finish, and then undoes it under another key', async () => {
    expect((await cancelThenAnswer(PAID)).status).toBe('cancelled');
    expect(bank.requests.map(({ path }) => path)).toEqual(['/pay', '/undo']);
    expect(keys('undo')).not.toEqual(keys('pay'));
  });

  test('waits until its unknown outcome is settled', async () => {
    const run = await cancelThenAnswer('drop');
    expect(run).toMatchObject(UNKNOWN);
    const settled = await settle(run, 'confirm_done', { arguments: { output: PAID.json } });
    expect(settled.status).toBe('cancelled');
    expect(bank.requests.map(({ path }) => path)).toEqual(['/pay', '/undo']);
  });
});

test('a cancel during a read hangs up on it', async () => {
  bank.on('POST /look', 'hang');
  const runId = await begin('look');
  const request = await bank.waitFor('POST /look');
  expect((await teller.post(`/v1/runs/${runId}/cancel`)).json.status).toBe('cancelled');
  await request.closed;
});

test('a compensation with an unknown outcome waits, and is not resent', async () => {
  bank.on('POST /next', { status: 400 }).on('POST /undo', 'drop');
  const run = await start('undoable');

  expect(run).toMatchObject(UNKNOWN);
  expect((await settle(run, 'confirm_done')).error.code).toBe('HTTP_400');
  expectSent('undo', 1);
});
