import { v1 } from '@interlock/proto';
import { expect, test } from 'vitest';
import { until } from '../harness';
import { collect, openBank, outcome, refusalOf, REQUESTER } from './bank';
import { bareCall, bearer, openEvents } from './protocols';

const { stack, service, client, hold } = await openBank();
const api = stack.as(REQUESTER);

const runsOf = async (who) => (await stack.as(who).get('/v1/runs')).json.runs;
const seqs = (updates) => updates.flatMap(({ event }) => event?.seq ?? []);

test('a draining front door ends its streams, answers the calls in flight and exits', async () => {
  const release = hold();
  const waiting = (await api.start('choose')).json;
  const stream = collect(await openEvents(api, waiting.run_id));
  const overHttp = api.start('echo');
  const request = { routeId: 'echo', goalJson: '{}' };
  const overGrpc = bareCall(
    stack.grpc,
    v1.RunServiceService.startRun,
    request,
    bearer(await api.token!),
  );
  await service.waitFor('POST /echo', 2);

  const stopped = stack.frontDoor.stop();
  const last = (await stream).at(-1);
  expect([last.event, JSON.parse(last.data).code]).toEqual(['problem', 'UNAVAILABLE']);
  release();
  expect([(await overHttp).json.status, (await overGrpc).status]).toEqual([
    'completed',
    'completed',
  ]);
  await stopped;
  await until(() => stack.logs('front-door').includes('"stopped"'));
  await stack.frontDoor.start();
});

test("the client's start and watch ride out a killed front door, with no run or event doubled", async () => {
  const who = { sub: 'rides-out' };
  const grpc = client(who, { timeoutMs: 90_000 });
  const release = hold();
  const started = grpc.startRun({ routeId: 'echo', goal: {} });
  await service.waitFor('POST /echo');
  const [{ run_id: runId }] = await runsOf(who);
  const watch = grpc.watchRun({ runId });
  const first = (await watch.next()).value;

  await stack.frontDoor.kill();
  release();
  await stack.frontDoor.start();

  expect(await started).toMatchObject({ runId, status: 'completed' });
  expect(seqs([first, ...(await collect(watch))])).toEqual([1, 2, 3]);
  expect(await runsOf(who)).toHaveLength(1);
});

test('a stream and a keyless start go on when the runtime behind them is replaced', async () => {
  const who = { sub: 'keyless' };
  const waiting = (await api.start('choose')).json;
  const stream = collect(await openEvents(api, waiting.run_id));
  const release = hold();
  const started = stack.as(who).start('echo', {}, { wait: 8 });
  await service.waitFor('POST /echo');
  // Frozen meanwhile, the front door finds the start unanswered and a new runtime already there.
  await stack.frontDoor.freeze();
  await stack.runtimes[0].kill();
  await stack.runtimes[0].start();
  await stack.frontDoor.thaw();
  release();

  const { json: run } = await started;
  expect((await runsOf(who)).map(({ run_id }) => run_id)).toEqual([run.run_id]);
  await api.move(waiting, 'pick', { arguments: { amount: 1 } });
  expect((await stream).flatMap(({ event, id }) => (event === 'event' ? id : []))).toEqual([
    '1',
    '2',
  ]);
});

test('a dead service is UNAVAILABLE by name, on both protocols', async () => {
  await stack.catalogue.kill();
  const headers = bearer(await api.token!);
  const [reply, refusal] = await Promise.all([
    api.get('/v1/routes'),
    refusalOf(bareCall(stack.grpc, v1.CatalogueServiceService.listRoutes, {}, headers)),
  ]);
  expect([outcome(reply), reply.headers.get('retry-after')]).toEqual(['503 UNAVAILABLE', '1']);
  expect(reply.json.detail).toContain('catalogue');
  expect(refusal).toMatchObject({ code: 14, details: reply.json.detail });
});
