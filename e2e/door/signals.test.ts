import { createHmac, randomBytes } from 'node:crypto';
import { rawJson } from '@interlock/client';
import { v1 } from '@interlock/proto';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { blocksOf } from '../harness';
import { OPERATOR, openBank, outcome, refusalOf, STRANGER } from './bank';
import { bareCall, bearer, connectMcp } from './protocols';

const [definitions, settings] = blocksOf('signals.md', 'yaml');
const STANDARD_KEY = randomBytes(24);
const HMAC_SECRET = randomBytes(16).toString('hex');
const NETWORK = { sub: 'network', claims: ['network:report'] };

const { stack, client } = await openBank({
  testClock: true,
  env: {
    NETWORK_WEBHOOK_SECRET: `whsec_${STANDARD_KEY.toString('base64')}`,
    ACQUIRER_WEBHOOK_SECRET: HMAC_SECRET,
    INTERLOCK_LOG_LEVEL: 'debug',
  },
  definitions: `${definitions}---\n{ signal: rare, senders: { roles: [scanner] } }`,
  settings: {
    limits: { signal_size: '1KiB', unclaimed_signals: 20 },
    webhooks: {
      ...parse(settings).webhooks,
      // Its signature covers neither its id nor a time.
      legacy: {
        signal: 'chargeback_ruled',
        key: 'body.case_id',
        id: "headers['x-delivery']",
        secret: HMAC_SECRET,
        hmac: { header: 'x-signature' },
      },
    },
  },
});
const [network, teller, nobody] = [stack.as(NETWORK), stack.as({ sub: 'teller-1' }), stack.as()];

const waitFor = async (case_id) => (await teller.start('chargeback', { case_id })).json.run_id;
const resultOf = async (runId) =>
  (await teller.waitFor(runId, ({ status }) => status === 'completed')).result;
const send = (key, more = {}, api = network) =>
  api.post('/v1/signals', { signal: 'chargeback_ruled', key, data: { won: true }, ...more });

/** A run takes the oldest signal. So if it takes a new one, nothing else was stored for its key. */
async function expectUnsignalled(runId: string, key: string) {
  await send(key, { data: { won: false, probe: true } });
  await resultOf(runId);
  expect((await teller.get(`/v1/runs/${runId}`)).json.outputs.ruling.probe).toBe(true);
}

describe('a signal', () => {
  test('is sent as signals.md shows, with the same answer whether or not a run waits', async () => {
    const runs = [await waitFor('case-7'), await waitFor('case-8')];
    const [line, body] = blocksOf('signals.md', 'http')[0].split('\n\n');
    const taken = await network.post(line.replace('POST ', ''), body);
    expect([taken.status, taken.json]).toEqual([
      202,
      JSON.parse(blocksOf('signals.md', 'json')[0]),
    ]);
    expect(await send('no-such-case')).toMatchObject({ status: 202, text: taken.text });

    const words = blocksOf('signals.md', 'sh')[0]
      .match(/'.*'|\S+/g)!
      .slice(1);
    const { stdout } = await stack.cli(words.map((word) => word.replaceAll("'", '')));
    expect(stdout).toBe('chargeback_ruled is stored, with the key case-8.');
    expect(await Promise.all(runs.map(resultOf))).toEqual([true, false]);
  });

  test('keeps the digits of its key and its data, over HTTP and gRPC', async () => {
    const data = { won: true, amount: rawJson('10.10') };
    const runs = [await waitFor('7615917337495251231'), await waitFor(12)];
    await send(7615917337495251231n, { data });
    await client(NETWORK).sendSignal({ signal: 'chargeback_ruled', key: '12', data });
    for (const runId of runs) {
      await resultOf(runId);
      expect((await teller.get(`/v1/runs/${runId}`)).text).toContain('"amount":10.10');
    }
  });

  test('that is bad gets its own error, and changes nothing', async () => {
    const runId = await waitFor('bad');
    await send('other', { idempotency_key: 'used' });
    const replies = [
      await send('bad', {}, nobody),
      await send('bad', { signal: 'chargeback_rulde' }),
      await send('bad', {}, stack.as(STRANGER)),
      await send('bad', {}, stack.as(OPERATOR)),
      await network.post('/v1/signals', '{"signal": "chargeback_ruled", "key": "bad", "data": {'),
      await send(''),
      await send('bad\n'),
      await send('bad', { data: { won: 'yes' } }),
      await send('bad', { data: { won: true, text: 'x'.repeat(1024) } }),
      await send('bad', { idempotency_key: 'used' }),
    ];
    expect(replies.map(outcome)).toEqual([
      '401 UNAUTHENTICATED',
      '404 UNKNOWN_SIGNAL',
      '403 WRONG_SENDER',
      '403 WRONG_SENDER',
      '400 INVALID_REQUEST',
      '400 INVALID_REQUEST',
      '400 INVALID_REQUEST',
      '422 INVALID_SIGNAL',
      '413 TOO_LARGE',
      '422 IDEMPOTENCY_KEY_REUSED',
    ]);
    await expectUnsignalled(runId, 'bad');
  });

  test('gets the same errors over gRPC', async () => {
    const headers = bearer(await stack.token(NETWORK));
    const codeOf = async (more) => {
      const request = { signal: 'chargeback_ruled', key: 'bad', ...more };
      const call = bareCall(stack.grpc, v1.SignalServiceService.sendSignal, request, headers);
      return (await refusalOf(call)).metadata.get('interlock-code')[0];
    };
    expect(await codeOf({ signal: 'nothing' })).toBe('UNKNOWN_SIGNAL');
    expect(await codeOf({ signal: 'rare' })).toBe('WRONG_SENDER');
    expect(await codeOf({ dataJson: '{' })).toBe('INVALID_REQUEST');
    expect(await codeOf({})).toBe('INVALID_SIGNAL');
    expect(await codeOf({ dataJson: `"${'x'.repeat(1024)}"` })).toBe('TOO_LARGE');
  });

  test('is refused once too many of its name are unclaimed, while other names go on', async () => {
    const scanner = stack.as({ sub: 'scanner-1', roles: ['scanner'] });
    const outcomes: string[] = [];
    for (let index = 0; index <= 20; index += 1) {
      outcomes.push(outcome(await send(index, { signal: 'rare' }, scanner)));
    }
    expect(outcomes).toEqual([...Array(20).fill('202'), '429 TOO_MANY_SIGNALS']);
    expect(outcome(await send('still'))).toBe('202');
  });

  test('is checked against the document that was applied last', async () => {
    const sendAs = async (role) =>
      outcome(await send('k', { signal: 'moved' }, stack.as({ sub: 'a', roles: [role] })));
    expect(await sendAs('old')).toBe('404 UNKNOWN_SIGNAL');
    await stack.apply('{ signal: moved, senders: { roles: [old] } }');
    expect(await sendAs('old')).toBe('202');
    await stack.apply('{ signal: moved, senders: { roles: [new] } }');
    expect([await sendAs('old'), await sendAs('new')]).toEqual(['403 WRONG_SENDER', '202']);
  });

  test('cannot be sent over MCP, which shows what the run waits for', async () => {
    const mcp = await connectMcp(stack.url, await stack.token(NETWORK));
    const { tools } = await mcp.client.listTools();
    expect(tools.filter(({ name }) => name.includes('signal'))).toEqual([]);
    const { json } = await mcp.call('start_run', {
      route_id: 'chargeback',
      goal: { case_id: 'm' },
    });
    expect(json.decision).toMatchObject({
      reason: 'signal',
      moves: [],
      signals: [{ signal: 'chargeback_ruled', key: 'm' }],
    });
  });
});

describe('a webhook', () => {
  const now = () => Math.floor(Date.now() / 1000);
  const hex = (text: string) => createHmac('sha256', HMAC_SECRET).update(text).digest('hex');
  const ruling = (case_id) => `{ "case_id": "${case_id}", "won": true }`;

  function deliver(id: string, body: string, { at = now(), key = STANDARD_KEY } = {}) {
    const mac = createHmac('sha256', key).update(`${id}.${at}.${body}`).digest('base64');
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': `${at}`,
      'webhook-signature': `v1,${mac}`,
    };
    return nobody.post('/v1/webhooks/network', body, { headers });
  }

  test('sends its signal with no token, and a retry is stored once', async () => {
    const first = await waitFor('w-1');
    expect(outcome(await deliver('msg_1', ruling('w-1')))).toBe('202');
    expect(await resultOf(first)).toBe(true);
    expect((await teller.get(`/v1/runs/${first}/events`)).json.events).toContainEqual(
      expect.objectContaining({ signal: 'chargeback_ruled', by: 'webhook:network' }),
    );

    const second = await waitFor('w-1');
    expect(outcome(await deliver('msg_1', ruling('w-1'), { at: now() + 5 }))).toBe('202');
    await expectUnsignalled(second, 'w-1');
  });

  test('takes an HMAC in a named header, with its key and id from the body', async () => {
    const runId = await waitFor(4711);
    const [at, body] = [now(), '{"event_id": "e-1", "dispute": {"id": 4711}, "won": false}'];
    const headers = { 'x-signature': `sha256=${hex(`${at}.${body}`)}`, 'x-timestamp': `${at}` };
    expect(outcome(await nobody.post('/v1/webhooks/acquirer', body, { headers }))).toBe('202');
    expect(await resultOf(runId)).toBe(false);
  });

  test('that is bad gets its own error, and changes nothing', async () => {
    const runId = await waitFor('w-2');
    const body = ruling('w-2');
    await deliver('msg_used', ruling('other'));
    const replies = [
      await nobody.post('/v1/webhooks/toString', body),
      await nobody.post('/v1/webhooks/network', body),
      await network.post('/v1/webhooks/network', body),
      await deliver('msg_2', body, { key: randomBytes(24) }),
      await deliver('msg_2', '{not JSON', { key: randomBytes(24) }),
      await deliver('msg_2', body, { at: now() - 400 }),
      await deliver('msg_2', body + ' '.repeat(1024)),
      await deliver('msg_2', '{not JSON'),
      await deliver('msg_2', '{"won": true}'),
      await deliver('msg_2', '{"case_id": ["w-2"], "won": true}'),
      await deliver('msg_2', '{"case_id": "w-2"}'),
      await deliver('msg_used', body),
    ];
    expect(replies.map(outcome)).toEqual([
      '404 NOT_FOUND',
      '401 SIGNATURE_MISSING',
      '401 SIGNATURE_MISSING',
      '401 SIGNATURE_INVALID',
      '401 SIGNATURE_INVALID',
      '401 SIGNATURE_STALE',
      '413 TOO_LARGE',
      '400 INVALID_REQUEST',
      '400 INVALID_REQUEST',
      '400 INVALID_REQUEST',
      '422 INVALID_SIGNAL',
      '422 IDEMPOTENCY_KEY_REUSED',
    ]);
    await expectUnsignalled(runId, 'w-2');
  });

  test('cannot be posed as with a token', async () => {
    const poser = stack.as({ ...NETWORK, sub: 'webhook:network' });
    expect(outcome(await send('k', {}, poser))).toBe('401 UNAUTHENTICATED');
  });

  test('counts a replay once, even under another id, after an erase and after `keep`', async () => {
    const body = ruling('w-3');
    const replay = async (id: string) => {
      const headers = { 'x-signature': hex(body), 'x-delivery': id };
      expect(outcome(await nobody.post('/v1/webhooks/legacy', body, { headers }))).toBe('202');
    };
    const first = await waitFor('w-3');
    await replay('d-1');
    expect(await resultOf(first)).toBe(true);
    expect(outcome(await stack.as(OPERATOR).post(`/v1/runs/${first}/erase`))).toBe('200');
    await stack.clock.advance(31 * 86_400_000);

    const second = await waitFor('w-3');
    await replay('d-2');
    await replay('d-1');
    await expectUnsignalled(second, 'w-3');
  });

  test('leaves no secret in the logs', () => {
    expect(stack.logs('front-door')).not.toBe('');
    for (const secret of [HMAC_SECRET, STANDARD_KEY.toString('base64')]) {
      expect(stack.logs()).not.toContain(secret);
    }
  });

  test('is in the OpenAPI document, with no token', async () => {
    const { paths } = (await nobody.get('/openapi.json')).json;
    expect(paths['/v1/webhooks/{name}'].post.security).toEqual([]);
    expect(Object.keys(paths['/v1/signals'].post.responses)).toEqual(['202', 'default']);
  });
});
