import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import {
  type Api,
  completion,
  type Stack,
  type StandIn,
  startStack,
  startStandIn,
} from '../harness';
import { APPROVER, asYaml, stageList, TELLER, tool } from './routes';

const DEFINITIONS = asYaml([
  tool('first'),
  tool('second'),
  tool('freeze', { invoke: { service: 'bank', url: '/cards/{card_id}/freeze' } }),
  tool('search', {
    invoke: { service: 'bank', method: 'GET', url: '/search' },
    input_schema: { type: 'object', properties: { q: {} } },
  }),
  tool('crawl', { invoke: { service: 'slow', url: '/crawl' }, timeout: '5m' }),
  ...stageList('relay', [
    'first',
    { id: 'second', tool: 'second', input: { copy: 'outputs.first' } },
  ]),
  ...stageList('gated', [{ id: 'first', tool: 'first', side_effect: true }]),
  ...['freeze', 'search', 'crawl'].flatMap((id) => stageList(id, [id])),
]);

let stack: Stack;
let bank: StandIn;
let teller: Api;

beforeAll(async () => {
  bank = await startStandIn();
  const settings = {
    services: { bank: { url: `${bank.url}/api` }, slow: { url: bank.url, concurrency: 2 } },
    models: { default: { url: bank.url, name: 'stand-in' } },
    runtime: { concurrency: 8 },
  };
  stack = await startStack({ settings, definitions: DEFINITIONS });
  teller = stack.as(TELLER);
});

afterAll(async () => {
  await stack?.stop();
  await bank?.close();
});

beforeEach(() => {
  bank.reset();
  bank.on('*', {}).on('POST /chat/completions', completion('Done.'));
});

test('numbers keep their digits from a goal and a reply into the next body', async () => {
  const numbers = '{"id":7615917337495251231,"amount":10.10}';
  bank.on('POST /api/first', { text: '{ "id": 7615917337495251231, "amount": 10.10 }' });
  const run = await teller.post('/v1/runs', `{"route_id":"relay","goal":${numbers}}`);

  const [first, second] = bank.requests;
  expect(first.text).toBe(`${numbers.slice(0, -1)},"notes":[]}`);
  expect(second.text).toContain(`"copy":${numbers}`);
  expect((await teller.get(`/v1/runs/${run.json.run_id}`)).text).toContain(`"first":${numbers}`);
});

test.each(['A\u0000B', '\ud800'])('%j comes back unchanged from everywhere', async (odd) => {
  bank.on('POST /api/first', { json: { odd } }).on('POST /chat/completions', completion(odd));
  const stored = async (run: any) => (await teller.get(`/v1/runs/${run.json.run_id}`)).json;

  expect(await stored(await teller.start('relay', { odd }))).toMatchObject({
    goal: { odd },
    outputs: { first: { odd } },
    result: odd,
  });
  expect(bank.requests[1].json).toMatchObject({ odd, copy: { odd } });

  bank.on('POST /api/first', { status: 400, json: { message: odd } });
  const approver = stack.as(APPROVER);
  const failed = await approver.move(await teller.start('gated'), 'approve', { comment: odd });
  expect((await stored(failed)).error.detail).toEqual({ message: odd });
  const { events } = (await approver.get(`/v1/runs/${failed.json.run_id}/events`)).json;
  expect(events).toContainEqual(expect.objectContaining({ comment: odd }));
});

test('a reply that is not JSON is an output of text', async () => {
  bank.on('POST /api/first', { text: 'all clear' });
  expect((await teller.start('relay')).json.outputs.first).toEqual({ text: 'all clear' });
});

test.each([
  ['../admin?x=1', '..%2Fadmin%3Fx%3D1'],
  ['%2e%2e', '%252e%252e'],
  ['a b#c\r\nHost: x', 'a%20b%23c%0D%0AHost%3A%20x'],
])('the card id %j stays one path segment', async (card_id, segment) => {
  await teller.start('freeze', { card_id });
  expect(bank.requests[0].url).toBe(`/api/cards/${segment}/freeze`);
});

test.each(['..', '.', '', null])('the card id %j fails before any call', async (card_id) => {
  expect((await teller.start('freeze', { card_id })).json.error.code).toBe('INVALID_INPUT');
  expect(bank.requests).toEqual([]);
});

test('a GET carries only the named fields, as its query', async () => {
  await teller.start('search', { q: 'a&b=c', card: '4111' });
  expect(bank.requests[0]).toMatchObject({ url: '/api/search?q=a%26b%3Dc', text: '' });
});

test('a write that is answered with more than 16 MiB is an unknown outcome', async () => {
  bank.on('POST /api/first', { text: 'x'.repeat(16 * 2 ** 20 + 1) });
  const { decision } = (await teller.start('relay')).json;
  expect(decision).toMatchObject({
    reason: 'outcome_unknown',
    failure: { code: 'REPLY_TOO_LARGE' },
  });
});

test('a slow service gets no more than its share of calls, and starves no other route', async () => {
  let release!: (reply: object) => void;
  const released = new Promise<object>((resolve) => (release = resolve));
  bank.on('POST /crawl', () => released);
  const crawls = await Promise.all(
    Array.from({ length: 20 }, () => teller.start('crawl', {}, { wait: 0 })),
  );
  await bank.waitFor('POST /crawl', 2);

  expect((await teller.start('relay')).json.status).toBe('completed');
  expect(bank.received('POST /crawl')).toHaveLength(2);
  release({});
  for (const { json } of crawls) {
    expect((await teller.waitFor(json.run_id)).status).toBe('completed');
  }
  expect(bank.received('POST /crawl')).toHaveLength(20);
});
