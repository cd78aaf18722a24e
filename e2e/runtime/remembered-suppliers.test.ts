// A value that a person entered is still theirs when a later run remembers it.
import { expect, test } from 'vitest';
import { completion } from '../harness';
import { approver, call, gate, route, TELLER, tool, useWorld, yaml } from './world';

const [FIRST, SECOND] = [approver('a'), approver('b')];
const form = { type: 'object', properties: { amount: { type: 'number' } } };
const stages = [
  { id: 'kind', branch: { value: 'goal.turn', cases: { quote: 'quote', pay: 'recall' } } },
  { ...gate('quote', { form }), next: 'end' },
  { id: 'recall', llm_role: 'synthesis' },
  call('pay', { side_effect: true, input: { amount: 'outputs.recall.text' } }),
];

const world = useWorld({
  definitions: yaml(
    tool('pay', 'write', { send: ['amount'], controls: { approval: true } }),
    ...route('chat', stages, { memory: { working: 'session' } }),
    ...route('shared', stages, {
      memory: { long_term: { key: '"all"', recall: 1, shared: true } },
    }),
  ),
});

async function expectSecondPerson(routeId: string, more = {}) {
  const { stack, bank } = world;
  const { json: run } = await stack.as(TELLER).start(routeId, { turn: 'pay' }, more);
  const { json: voted } = await stack.as(FIRST).move(run, 'approve');
  expect([voted.status, bank.requests]).toEqual(['waiting', []]);
  expect((await stack.as(SECOND).move(voted, 'approve')).json.status).toBe('completed');
}

test("whoever filled in a form in one turn is not a later turn's second person", async () => {
  const { stack, model } = world;
  model.on('*', completion('9999'));
  const session = { session_id: 'one' };
  const { json: quote } = await stack.as(TELLER).start('chat', { turn: 'quote' }, session);
  await stack.as(FIRST).move(quote, 'approve', { arguments: { amount: 9999 } });
  await expectSecondPerson('chat', session);
});

test('nor is whoever started the run whose result is recalled', async () => {
  const { stack, model } = world;
  model.on('*', completion('9999'));
  const { json: quote } = await stack.as(FIRST).start('shared', { turn: 'quote', amount: 9999 });
  await stack.as(SECOND).move(quote, 'approve');
  await expectSecondPerson('shared');
});

test('but they are again once their own run is no longer recalled', async () => {
  const { stack, model } = world;
  model.on('*', completion('9999'));
  const { json: run } = await stack.as(TELLER).start('shared', { turn: 'pay' });
  expect((await stack.as(FIRST).move(run, 'approve')).json.status).toBe('completed');
});
