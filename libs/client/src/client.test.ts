import { inspect, promisify } from 'node:util';
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { expect, onTestFinished, test } from 'vitest';
import { InterlockClient, rawJson, v1 } from './index';

/** A real gRPC server whose `rpc` answers as scripted, repeating the last answer. */
async function serving(rpc: string, answers: any[], options = {}) {
  const calls: any[] = [];
  const server = new Server();
  server.addService(
    { [rpc]: v1.RunServiceService[rpc] },
    {
      [rpc]: (call, reply) => answers[Math.min(calls.push(call), answers.length) - 1](call, reply),
    },
  );
  const port = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    ServerCredentials.createInsecure(),
  );
  const client = new InterlockClient({
    address: `127.0.0.1:${port}`,
    token: 'a-token',
    ...options,
  });
  onTestFinished(() => {
    client.close();
    server.forceShutdown();
  });
  return { client, calls };
}

function problem(code: string) {
  const value = Buffer.from(v1.Problem.encode(v1.Problem.fromPartial({ code })).finish());
  const details = [{ typeUrl: 'type.googleapis.com/interlock.v1.Problem', value }];
  const metadata = new Metadata();
  metadata.set(
    'grpc-status-details-bin',
    Buffer.from(v1.StatusDetails.encode({ code: 2, message: '', details }).finish()),
  );
  return { code: status.UNKNOWN, metadata };
}

const run = (_, reply) => reply(null, v1.Run.fromPartial({ runId: 'run-1' }));
const lost = (_, reply) => reply({ code: status.UNAVAILABLE });
const refusing = (code) => (_, reply) => reply(problem(code));
const silent = () => {};
const START = { routeId: 'refund', goal: {} };

test('a retried start keeps its key, and the next start has another', async () => {
  const { client, calls } = await serving('startRun', [lost, refusing('OVERLOADED'), run]);
  await client.startRun(START);
  await client.startRun(START);
  const [first, ...others] = calls.map(({ request }) => request.idempotencyKey);
  expect(others.map((key) => key === first)).toEqual([true, true, false]);
});

test('a refusal is not retried', async () => {
  const { client, calls } = await serving('startRun', [refusing('INVALID_GOAL'), run]);
  await expect(client.startRun(START)).rejects.toMatchObject({ code: 'INVALID_GOAL' });
  expect(calls).toHaveLength(1);
});

test('a resume is repeated after OVERLOADED, but not after a lost answer', async () => {
  const { client, calls } = await serving('resumeRun', [refusing('OVERLOADED'), lost, run]);
  await expect(client.resumeRun({ runId: 'run-1' })).rejects.toMatchObject({ code: 'UNAVAILABLE' });
  expect(calls).toHaveLength(2);
});

test('every call has a deadline, which covers its wait', async () => {
  const { client, calls } = await serving('startRun', [run], { timeoutMs: 100_000 });
  await client.startRun({ ...START, waitSeconds: 500 });
  expect((calls[0].getDeadline() - Date.now()) / 100_000).toBeCloseTo(6, 0);
});

test('a start that gets no answer gives back its key', async () => {
  const { client } = await serving('startRun', [silent]);
  await expect(client.startRun(START, { timeoutMs: 50 })).rejects.toMatchObject({
    code: 'DEADLINE_EXCEEDED',
    idempotencyKey: expect.any(String),
  });
});

test('a server that stays away is given up on after the timeout, however long the wait', async () => {
  const { client } = await serving('startRun', [lost], { timeoutMs: 200 });
  await expect(client.startRun({ ...START, waitSeconds: 3600 })).rejects.toMatchObject({
    code: 'UNAVAILABLE',
  });
});

test('a token may end in the newline of its file', async () => {
  const { client, calls } = await serving('startRun', [run], { token: 'a-token\r\n' });
  await client.startRun(START);
  expect(calls[0].metadata.get('authorization')).toEqual(['Bearer a-token']);
});

test('each attempt has the client’s metadata, with the call’s on top, and the next call only the client’s', async () => {
  const metadata = { 'x-team': 'cards', 'x-zone': 'east', 'x-key': 'k' };
  const { client, calls } = await serving('startRun', [lost, run], { metadata });
  const bytes = Buffer.of(0, 255);
  await client.startRun(START, {
    metadata: { 'X-Zone': 'west', 'x-key': undefined, 'x-id': null, 'x-proof-bin': bytes },
  });
  await client.startRun(START);
  const sent = calls.map((call) =>
    ['x-team', 'x-zone', 'x-key', 'x-id', 'x-proof-bin'].flatMap((name) => call.metadata.get(name)),
  );
  expect(sent).toEqual([
    ['cards', 'west', bytes],
    ['cards', 'west', bytes],
    ['cards', 'east', 'k'],
  ]);
});

test.each([
  ['Authorization', 'Bearer secret', /use the client's `token`/],
  ['interlock-namespace', 'secret', /use the client's `namespace`/],
  ['Idempotency-Key', 'secret', /use the request's `idempotencyKey`/],
  ['grpc-timeout', 'secret', /belongs to the transport/],
  [':authority', 'secret', /belongs to the transport/],
  ['connection', 'secret', /belongs to the transport/],
  ['x-key', 'secret\n', /"x-key" needs/],
  ['x key', 'secret', /"x key" needs/],
  ['x-key-bin', 'secret', /"x-key-bin" needs/],
])('the metadata %s: %j is refused unsent, without its value', async (name, value, reason) => {
  const { client, calls } = await serving('startRun', [run]);
  const metadata = { [name]: value };
  const error = await client.startRun(START, { metadata }).catch((error) => error);
  expect(error.message).toMatch(reason);
  expect(inspect(error)).not.toContain('secret');
  expect(calls).toEqual([]);
  expect(() => new InterlockClient({ address: '127.0.0.1:1', token: '', metadata })).toThrow(
    reason,
  );
});

test('a signal ends the wait with its own reason', async () => {
  const giveUp = new AbortController();
  const { client } = await serving('startRun', [() => giveUp.abort(new Error('no longer needed'))]);
  await expect(client.startRun(START, { signal: giveUp.signal })).rejects.toThrow(
    'no longer needed',
  );
});

const sending = (seqs: number[], then?: object) => (call) => {
  for (const seq of seqs) call.write(v1.WatchRunResponse.fromPartial({ event: { seq } }));
  if (then) call.emit('error', then);
  else call.end();
};

test('a watch resumes after the last event that it gave', async () => {
  const cut = { code: status.UNAVAILABLE };
  const fromAfter = (call) => sending([1, 2, 3].slice(call.request.after))(call);
  const { client, calls } = await serving('watchRun', [
    sending([1, 2], cut),
    sending([], cut),
    fromAfter,
  ]);
  const seqs: number[] = [];
  for await (const { event } of client.watchRun({ runId: 'run-1' })) seqs.push(event!.seq);
  expect([seqs, calls.length]).toEqual([[1, 2, 3], 3]);
});

test('a watch sends its metadata again when it resumes', async () => {
  const { client, calls } = await serving('watchRun', [
    sending([], { code: status.UNAVAILABLE }),
    sending([]),
  ]);
  await client.watchRun({ runId: 'run-1' }, { metadata: { 'x-zone': 'west' } }).next();
  expect(calls.map((call) => call.metadata.get('x-zone'))).toEqual([['west'], ['west']]);
});

test('a watch gives up when no stream has delivered for the timeout', async () => {
  const { client } = await serving('watchRun', [sending([], { code: status.UNAVAILABLE })], {
    timeoutMs: 200,
  });
  await expect(client.watchRun({ runId: 'run-1' }).next()).rejects.toMatchObject({
    code: 'UNAVAILABLE',
  });
});

test('leaving a watch cancels its stream', async () => {
  let cancelled;
  const open = (call) => {
    cancelled = new Promise((resolve) => call.on('cancelled', () => resolve(true)));
    call.write(v1.WatchRunResponse.fromPartial({ event: { seq: 1 } }));
  };
  const { client } = await serving('watchRun', [open]);
  for await (const update of client.watchRun({ runId: 'run-1' })) if (update.event) break;
  expect(await cancelled).toBe(true);
});

test('rawJson refuses text that could add a field to the goal around it', () => {
  expect(() => rawJson('1,"approved":true')).toThrow(SyntaxError);
});
