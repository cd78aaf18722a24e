import { InterlockClient } from '@interlock/client';
import { expect, onTestFinished, test } from 'vitest';
import { connectMcp } from '../door/protocols';
import { call, newVersions, openDesk, outcome, route, starter, tool, warningCodes } from './desk';

const { stack, bank, publisher, teller, approver, publish, activate } = await openDesk();

const retire = (id: string) => publisher.post(`/v1/routes/${id}/retire`);
const simple = (id: string, more = {}) => [tool(id), ...route(id, [call(id)], more)];

test('a retired route refuses new starts, lets its runs finish, and comes back when activated', async () => {
  await publish([tool('a'), ...route('a', [call('a', { side_effect: true })])]);
  const start = () => teller.start('a', {}, { idempotency_key: 'first' });
  const waiting = await start();

  for (const { json } of [await retire('a'), await retire('a')]) {
    expect(json).toEqual({ route_id: 'a', version: 1, parents: [] });
  }
  expect(outcome(await teller.start('a'))).toBe('409 ROUTE_RETIRED');
  expect((await start()).json.run_id).toBe(waiting.json.run_id);
  expect(outcome(await approver.move(waiting, 'approve'))).toBe('200 completed');

  expect((await activate('a', 1)).json.retired).toBe(false);
  expect(outcome(await teller.start('a'))).toBe('200 waiting');
});

test('only a publisher retires a route, and only one that exists', async () => {
  expect(outcome(await teller.post('/v1/routes/a/retire'))).toBe('403 FORBIDDEN');
  expect(outcome(await retire('nothing'))).toBe('404 NOT_FOUND');
});

test('a later turn of a session is refused too', async () => {
  await publish(simple('b', { memory: { working: 'session' } }));
  const turn = () => teller.start('b', {}, { session_id: 'desk-1' });
  expect(outcome(await turn())).toBe('200 completed');
  await retire('b');
  expect(outcome(await turn())).toBe('409 ROUTE_RETIRED');
});

test('gRPC, MCP and the command line all show that it is retired', async () => {
  await publish(simple('c'));
  const token = await stack.token({ sub: 'publisher-1', roles: ['publisher'] });
  const client = new InterlockClient({ address: stack.grpc, token });
  onTestFinished(() => client.close());
  const mcp = await connectMcp(stack.url, token);
  const offered = async () => (await mcp.call('list_routes')).json.routes;
  expect(await offered()).toContainEqual({ route_id: 'c' });

  expect(await client.retire({ routeId: 'c' })).toEqual({ routeId: 'c', version: 1, parents: [] });
  expect((await client.listRoutes()).routes).toContainEqual(
    expect.objectContaining({ routeId: 'c', retired: true }),
  );
  expect((await client.getRoute({ routeId: 'c' })).retired).toBe(true);
  await expect(client.startRun({ routeId: 'c', goal: {} })).rejects.toMatchObject({
    code: 'ROUTE_RETIRED',
  });
  expect(await offered()).not.toContainEqual({ route_id: 'c' });
  expect((await mcp.call('start_run', { route_id: 'c', goal: {} })).json.code).toBe(
    'ROUTE_RETIRED',
  );
  expect((await stack.cli(['routes'])).stdout).toMatch(/^c +retired +v1/m);
});

test('unchanged files leave it retired, and an edit brings it back', async () => {
  await publish(simple('d'));
  await retire('d');
  const again = await publish(simple('d'));
  expect([newVersions(again), warningCodes(again)]).toEqual([[], ['RETIRED']]);
  expect(outcome(await teller.start('d'))).toBe('409 ROUTE_RETIRED');

  const edited = await publish(simple('d', { description: 'Mended.' }));
  expect([newVersions(edited), warningCodes(edited)]).toEqual([['d 2'], ['ACTIVE_AGAIN']]);
  expect(outcome(await teller.start('d'))).toBe('200 completed');
});

test('retiring a child names the parents that go on starting it', async () => {
  const parent = route('parent', [call('start_kid')]);
  await publish([...simple('kid'), starter('kid'), ...parent]);
  expect((await stack.cli(['retire', 'kid'])).stdout).toContain(
    'still started as a child by: parent',
  );
  expect(outcome(await teller.start('parent'))).toBe('200 completed');
  expect(bank.received('POST /kid')).toHaveLength(1);
  expect(warningCodes(await publish(parent))).toEqual(['CHILD_RETIRED']);

  await retire('parent');
  expect((await retire('kid')).json.parents).toEqual([]);
});
