import { promisify } from 'node:util';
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
