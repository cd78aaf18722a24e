import { expect, test } from 'vitest';
import { call, newVersions, openDesk, outcome, tool } from './desk';

const { bank, teller, publisher, apply, applyAsOwner, publish } = await openDesk();

const at = (id: string, url: string, more = {}) =>
  tool(id, { invoke: { service: 'bank', url }, ...more });
const pinning = (id: string, capability: string, version: number) => [
  { route: id, tool_manifest: id, stages: [call(capability)], result: 'true' },
  { manifest: id, tools: [{ id: capability, version }] },
];

test('a route calls the version that its manifest pins, and is not behind a later one', async () => {
  await publish([at('quote', '/quote-1')]);
  await publish([at('quote', '/quote-2')]);
  await publish(pinning('a', 'quote', 1));
  expect((await publish([at('quote', '/quote-3')])).behind).toEqual([]);
  expect(newVersions(await publish(pinning('a', 'quote', 1)))).toEqual([]);

  expect(outcome(await teller.start('a'))).toBe('200 completed');
  expect(bank.requests.map(({ path }) => path)).toEqual(['/quote-1']);
  expect((await publisher.get('/v1/routes/a')).json.documents).toContainEqual(
    expect.objectContaining({ id: 'quote', version: 1, text: expect.stringContaining('/quote-1') }),
  );
  expect(outcome(await apply(pinning('a', 'quote', 9)))).toBe('422 INVALID_DEFINITION');
});

test('a pin does not escape the latest controls, nor restore a weaker effect unasked', async () => {
  await publish([tool('pay'), tool('post', { effect: 'idempotent' })]);
  await publish([tool('pay', { controls: { approval: true } }), tool('post', { effect: 'write' })]);
  const unapproved = await apply(pinning('b', 'pay', 1));
  expect(unapproved.json.problems).toMatchObject([{ code: 'CONTROL_VIOLATED' }]);
  expect(outcome(await apply(pinning('c', 'post', 1)))).toBe('403 FORBIDDEN');
  expect(outcome(await applyAsOwner(pinning('c', 'post', 1)))).toBe('200 OK');
});

test('a route gets a new version when its calendar or signal changes, not when keys are reordered', async () => {
  const calendar = { calendar: 'bank', zone: 'UTC' };
  const signal = {
    signal: 'done',
    senders: { roles: ['r'] },
    schema: { type: 'object', required: [] },
  };
  const wait = { signal: 'done', key: 'run.id', deadline: "business_days(now, 1, 'bank')" };
  const route = { route: 'd', stages: [{ id: 'done', wait }], result: 'true' };
  await publish([calendar, signal, route]);
  const reordered = { ...signal, schema: { required: [], type: 'object' } };
  expect(newVersions(await publish([reordered, route]))).toEqual([]);
  expect((await publish([{ ...calendar, holidays: ['2027-01-18'] }])).behind).toEqual(['d']);
  expect(newVersions(await publish([route]))).toEqual(['d 2']);
  expect(newVersions(await publish([{ ...signal, schema: true }, route]))).toEqual(['d 3']);
});

test("a route's examples keep their digits, and are shown to a caller who gets only its outline", async () => {
  await publish([
    'route: e\nstages: [{ id: sum, set: { n: goal.n } }]\nresult: outputs.sum.n\nexamples: { small: { n: 10.10 } }\n',
  ]);
  const { json, text } = await teller.get('/v1/routes/e');
  expect(json.outline).toBe(true);
  expect(text).toContain('"examples":[{"name":"small","goal":{"n":10.10}}]');
});
