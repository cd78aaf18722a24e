import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type handleUnaryCall, Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { expect, onTestFinished, test } from 'vitest';
import { closedUrl, executorsFor } from '../testing/attempts';

const PROTO = join(import.meta.dirname, '../testing/ledger.proto');
const POST = {
  kind: 'grpc',
  tool: 'post',
  service: 'ledger',
  rpc: 'bank.v1.Ledger/Post',
  body: '{}',
  timeoutMs: 60_000,
};

const echo: handleUnaryCall<any, any> = (call, reply) => reply(null, call.request);

async function ledger(
  post = echo,
  { reflection = 'v1 v1alpha', keepCase = true, server: options, ...settings }: any = {},
) {
  const definition = loadSync(PROTO, { keepCase, longs: String });
  const server = new Server(options);
  const calls: any[] = [];
  server.addService(definition['bank.v1.Ledger'] as any, {
    Post: (call: any, reply: any) => {
      calls.push(call);
      post(call, reply);
    },
  });
  new ReflectionService(definition).addToServer({
    addService(service: any, handlers: any) {
      const [, version] = /reflection\.(\w+)/.exec(service.ServerReflectionInfo.path)!;
      if (reflection.split(' ').includes(version)) server.addService(service, handlers);
    },
  });
  const bind = promisify(server.bindAsync.bind(server));
  const port = await bind('127.0.0.1:0', ServerCredentials.createInsecure());
  onTestFinished(() => server.forceShutdown());
  const services = { ledger: { url: `grpc://127.0.0.1:${port}`, ...settings } };
  return { calls, server, ...executorsFor({ services, limits: { reply_size: '8KiB' } }) };
}

function builtDescriptorSet(): string {
  const folder = mkdtempSync(join(tmpdir(), 'interlock-descriptors-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  execFileSync('npx', ['buf', 'build', PROTO, '-o', join(folder, 'ledger.binpb')]);
  return join(folder, 'ledger.binpb');
}

const ENTRY =
  '{"purchase_id":7615917337495251231,"amount":"10.10","rate":0.1,"share":10.1,"kind":"KIND_REFUND",' +
  '"totals":{"a":18446744073709551615},"reverses":{"purchase_id":-1,"totals":{}},' +
  '"at":"2030-01-01T00:00:00Z","limit":9007199254740993,"extra":{"tags":["a",1.5]}}';

test.each([
  ['reflection', () => ({})],
  ['v1alpha reflection', () => ({ reflection: 'v1alpha' })],
  ['a .proto file', () => ({ reflection: '', descriptor_file: PROTO })],
  ['a descriptor set', () => ({ reflection: '', descriptor_file: builtDescriptorSet() })],
])('every value survives the round trip with descriptors from %s', async (_, settings) => {
  const { attempt, calls } = await ledger(echo, { ...settings(), headers: { Token: 't' } });

  expect(await attempt({ ...POST, body: ENTRY })).toEqual({
    kind: 'replied',
    body: ENTRY,
    status: 0,
  });
  expect(calls[0].request.purchase_id).toBe('7615917337495251231');
  expect(calls[0].metadata.getMap()).toMatchObject({ 'idempotency-key': 'key-1', token: 't' });
});

test('a number keeps its digits in a string field, and fields the message lacks stay behind', async () => {
  const { attempt, calls } = await ledger(echo, { keepCase: false });
  await attempt({ ...POST, body: '{"purchase_id":1e3,"amount":10.10,"notes":["a"]}' });
  expect(calls[0].request).toEqual({ purchaseId: '1000', amount: '10.10' });
});

test.each([
  '{"rate":7615917337495251231}',
  '{"extra":{"id":7615917337495251231}}',
  '{"purchase_id":1.5}',
  '{"purchase_id":9223372036854775808}',
  '{"kind":"KIND_SECRET"}',
  '{"amount":"\\ud800"}',
  '{"reverses":{"amonut":"1"}}',
])('the body %s is refused rather than changed, and no value is quoted', async (body) => {
  const { attempt, calls } = await ledger();
  const outcome = await attempt({ ...POST, body });

  expect(outcome).toMatchObject({ how: 'refused', code: 'INVALID_BODY' });
  expect(outcome.message).not.toMatch(/\d\d|SECRET/);
  expect(calls).toEqual([]);
});

test('each status counts as its HTTP equivalent does', async () => {
  const { attempt } = await ledger(({ request }, reply) =>
    reply({ code: Number(request.purchase_id), details: 'no' }),
  );
  const names: Record<string, string[]> = {};
  for (let code = 1; code <= 16; code += 1) {
    const { how, ...rest } = await attempt({ ...POST, body: `{"purchase_id":${code}}` });
    if (rest.code !== 'TIMEOUT') expect(rest.status).toBe(code);
    expect(rest.throttled ?? false).toBe(code === status.RESOURCE_EXHAUSTED);
    (names[how] ??= []).push(status[code]);
  }
  expect(Object.entries(names).map(([how, list]) => `${how}: ${list.join(' ')}`)).toEqual([
    'interrupted: CANCELLED UNKNOWN DEADLINE_EXCEEDED INTERNAL UNAVAILABLE DATA_LOSS',
    'refused: INVALID_ARGUMENT NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNAUTHENTICATED',
    'not_sent: RESOURCE_EXHAUSTED',
    'unusable: UNIMPLEMENTED',
  ]);
});

test.each([
  ['1500', 'RESOURCE_EXHAUSTED', { how: 'not_sent', throttled: true, retryAfterMs: 1500 }],
  ['1500', 'UNAVAILABLE', { how: 'interrupted', retryAfterMs: 1500 }],
  ['-1', 'RESOURCE_EXHAUSTED', { how: 'refused' }],
  ['soon', 'RESOURCE_EXHAUSTED', { how: 'refused' }],
  ['-1', 'UNAVAILABLE', { how: 'unusable' }],
  ['-1', 'DEADLINE_EXCEEDED', { how: 'unusable' }],
] as const)('a pushback of %s with %s gives %j', async (pushback, name, expected) => {
  const metadata = new Metadata();
  metadata.set('grpc-retry-pushback-ms', pushback);
  const { attempt } = await ledger((_, reply) => reply({ code: status[name], metadata }));
  const { how, throttled, retryAfterMs } = await attempt(POST);
  expect({ how, throttled, retryAfterMs }).toEqual(expected);
});

test.each([
  ['read', 'interrupted'],
  ['idempotent', 'refused'],
  ['write', 'refused'],
])('ABORTED on a call whose effect is %s counts as %s', async (effect, how) => {
  const { attempt } = await ledger((_, reply) => reply({ code: status.ABORTED }));
  expect(await attempt({ ...POST, effect })).toMatchObject({ how, code: 'GRPC_ABORTED' });
});

test('a server that quotes a refused token does not put it in the history', async () => {
  const { attempt } = await ledger(
    ({ metadata }, reply) =>
      reply({ code: status.UNAUTHENTICATED, details: `${metadata.get('token')} has expired` }),
    { headers: { token: 'abc123' } },
  );
  expect((await attempt(POST)).detail).toBe('{"text":"[credential] has expired"}');
});

test.each([
  ['us', {}, 'REPLY_TOO_LARGE'],
  ['the server', { 'grpc.max_send_message_length': 8000 }, 'GRPC_RESOURCE_EXHAUSTED'],
])('a reply that is too large for %s is not taken for throttling', async (_, server, code) => {
  const { attempt } = await ledger((_, reply) => reply(null, { amount: 'x'.repeat(9000) }), {
    server,
  });
  expect(await attempt(POST)).toMatchObject({ how: 'unusable', code });
});

test('a call with no connection has not left, and one whose server died may have applied', async () => {
  const url = (await closedUrl()).replace('http', 'grpc');
  const down = executorsFor({ services: { ledger: { url, descriptor_file: PROTO } } });
  expect(await down.attempt(POST)).toMatchObject({ how: 'not_sent', code: 'UNREACHABLE' });

  const dying = await ledger(() => dying.server.forceShutdown());
  expect((await dying.attempt(POST)).how).toBe('interrupted');
  expect(dying.calls).toHaveLength(1);
});

test('a call that is no longer held does not leave, and an abort stops one that has', async () => {
  const controller = new AbortController();
  const { attempt, calls } = await ledger(() => controller.abort());

  expect((await attempt(POST, { hasLease: () => false })).how).toBe('not_sent');
  expect(await attempt(POST, { signal: controller.signal })).toMatchObject({
    how: 'interrupted',
    code: 'ABORTED',
  });
  expect(calls).toHaveLength(1);
});

test.each([
  ['bank.v1.Ledger/Pots', {}, 'RPC_UNKNOWN'],
  ['bank.v1.Ledger/Follow', {}, 'RPC_UNKNOWN'],
  ['bank.v1.Other/Post', {}, 'RPC_UNKNOWN'],
  ['bank.v1.Ledger/Post', { reflection: '' }, 'NO_DESCRIPTORS'],
])('%s with %j is refused before it leaves', async (rpc, settings, code) => {
  const { attempt } = await ledger(echo, settings);
  expect(await attempt({ ...POST, rpc })).toMatchObject({ how: 'refused', code });
});

test('a descriptor file that cannot be read stops the start, naming the setting', () => {
  const services = { ledger: { url: 'grpc://127.0.0.1:1', descriptor_file: 'missing.binpb' } };
  expect(() => executorsFor({ services })).toThrow(/services\.ledger\.descriptor_file/);
});
