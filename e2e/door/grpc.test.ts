import { status } from '@grpc/grpc-js';
import { rawJson, readJson, writeJson } from '@interlock/client';
import { v1 } from '@interlock/proto';
import { expect, test } from 'vitest';
import {
  APPROVER,
  AUDITOR,
  collect,
  DEFINITIONS,
  openBank,
  OPERATOR,
  PUBLISHER,
  refusalOf,
  REQUESTER,
} from './bank';
import { bareCall, bearer } from './protocols';

const { stack, service, client, hold } = await openBank();
const requester = client(REQUESTER);

test('a refund is started, found in the inbox, approved and watched to its end', async () => {
  const run = await requester.startRun({ routeId: 'refund', goal: { amount: rawJson('10.10') } });
  expect(run).toMatchObject({
    status: 'waiting',
    createdAt: expect.any(Date),
    chain: [{ transition: 'check', actor: 'deterministic', ok: true }],
    decision: { reason: 'approval', moves: [], roles: ['refund-approver'] },
  });
  const watched = collect(requester.watchRun({ runId: run.runId }));

  const approver = client(APPROVER);
  const [{ runId, decision }] = (await approver.listRuns({ awaiting: 'me' })).runs;
  expect(decision!.moves.map(({ move }) => move)).toEqual(['approve', 'reject']);
  const move = { runId, decisionId: decision!.id, move: 'approve', comment: 'Receipt seen.' };
  expect(await approver.submitMove(move)).toMatchObject({
    status: 'completed',
    usage: { modelCalls: 1 },
  });
  expect((await approver.submitMove(move)).status).toBe('completed');

  expect(service.received('POST /pay').map(({ text }) => text)).toEqual([
    decision!.request!.bodyJson,
  ]);
  expect(decision!.request!.bodyJson).toContain('"amount":10.10');
  const { events } = await requester.listEvents({ runId });
  expect((await watched).flatMap(({ event }) => event ?? [])).toEqual(events);
  expect((await watched).at(-1)!.run!.status).toBe('completed');
  expect(events.find(({ move }) => move)).toMatchObject({
    by: 'approver-a',
    commentJson: '"Receipt seen."',
  });
});

test('digits and every string survive, out and back', async () => {
  const goal = { id: 7615917337495251231n, amount: rawJson('10.10'), odd: 'A\u0000B\ud800' };
  const text = String.raw`{"id":7615917337495251231,"amount":10.10,"odd":"A\u0000B\ud800"}`;
  service.on('POST /echo', { text });
  const run = await requester.startRun({ routeId: 'echo', goal });
  expect(service.received('POST /echo')[0].text).toContain(text.slice(1, -1));
  expect([run.goalJson, run.resultJson, run.outputsJson.ask]).toEqual([text, text, text]);
  expect(writeJson(readJson(run.resultJson!))).toBe(text);
  expect((await requester.getGoal(run)).valueJson).toBe(text);
  expect((await requester.getTimelineEntry({ ...run, seq: 1 })).dataJson).toBe(text);
});

test("an output past grpc-js's default limit of 4 MiB is read whole", async () => {
  const text = JSON.stringify({ text: 'x'.repeat(6 * 2 ** 20) });
  service.on('POST /echo', { text });
  const { runId } = await requester.startRun({ routeId: 'echo', goal: {} });
  expect((await requester.getOutput({ runId, name: 'ask' })).valueJson === text).toBe(true);
});

test('a deadline shorter than the wait gets the running run, which can be cancelled', async () => {
  const release = hold();
  const { runId } = await requester.startRun({ routeId: 'echo', goal: {}, waitSeconds: 0 });
  const run = await requester.getRun({ runId, waitSeconds: 60 }, { timeoutMs: 4000 });
  expect(run.status).toBe('running');
  expect((await requester.cancelRun({ runId })).status).toBe('cancelled');
  release();
});

test('a failed run is resumed, traced, exported and erased', async () => {
  service.on('POST /echo', { status: 400, json: { why: 'closed' } }, { json: {} });
  const { runId, error } = await requester.startRun({ routeId: 'chat', goal: {} });
  expect(error).toMatchObject({ step: 'check', detailJson: expect.stringContaining('closed') });

  const operator = client(OPERATOR);
  expect((await operator.resumeRun({ runId })).status).toBe('completed');
  const { path, entries } = await operator.getTimeline({ runId });
  expect(path.at(-1)).toMatchObject({ transition: 'respond', state: 'respond', ok: true });
  expect(entries.find(({ request }) => request)).toMatchObject({
    kind: 'http',
    request: { url: '/echo' },
  });

  const lines = (await collect(operator.exportRun({ runId }))).map(
    ({ lineJson }) => `${lineJson}\n`,
  );
  const overHttp = (await stack.as(AUDITOR).get(`/v1/runs/${runId}/export`)).text.split(/(?<=\n)/);
  expect(lines.slice(1, -1)).toEqual(overHttp.slice(1, -1));
  expect((await operator.getAuditKey()).publicKey).toContain('BEGIN PUBLIC KEY');
  expect((await operator.eraseRun({ runId })).erased).toBe(true);
});

test('a route is applied, read and rolled back', async () => {
  const publisher = client(PUBLISHER);
  const files = [
    { path: 'bank.yaml', text: DEFINITIONS.replace('Send the goal', 'Hand the goal') },
  ];
  const change = { kind: 'route', id: 'echo', version: 2, change: 'updated' };
  expect((await publisher.apply({ files, dryRun: true })).changes).toContainEqual(change);
  expect((await publisher.apply({ files })).changes).toContainEqual(change);

  expect(await publisher.getRoute({ routeId: 'echo', version: 1 })).toMatchObject({
    description: 'Send the goal to the bank.',
    activeVersion: 2,
    graph: { initial: 'asking' },
  });
  expect((await publisher.activate({ routeId: 'echo', version: 1 })).activeVersion).toBe(1);
  const { routes } = await publisher.listRoutes();
  expect(routes.find(({ routeId }) => routeId === 'echo')).toMatchObject({
    activeVersion: 1,
    latestVersion: 2,
  });
});

test('a missing run is NOT_FOUND through two services, for a call and for a stream', async () => {
  const runId = '0190a1b2-0000-7000-8000-000000000000';
  for (const call of [requester.getRun({ runId }), collect(requester.watchRun({ runId }))].map(
    refusalOf,
  )) {
    expect(await call).toMatchObject({ code: 'NOT_FOUND', status: status.NOT_FOUND });
  }
});

test('bytes that are no message are refused, and the next call is served', async () => {
  const headers = bearer(await stack.token(REQUESTER));
  const call = (request) => bareCall(stack.grpc, v1.RunServiceService.startRun, request, headers);
  await expect(call(Buffer.from([0x0a, 0xff]))).rejects.toThrow(/deserializing/);
  expect((await call({ routeId: 'echo', goalJson: '{}' })).status).toBe('completed');
});
