import { describe, expect, test } from 'vitest';
import type { Answer, Reply } from '../harness';
import { lettersOf, PAID, useBankStack } from './bank-stack';
import { child, rpc, stageList, tool } from './routes';

const paying = {
  target: 'paid',
  actor: 'deterministic',
  executor: { kind: 'tool', subject: 'pay' },
};

const { shared, rested, start, settle, resume, keys } = useBankStack([
  tool('pay'),
  tool('undo'),
  tool('next'),
  tool('book', { reconcile: 'find' }),
  tool('find', { effect: 'read' }),
  rpc('rpc_pay'),
  child('pay', 'amount'),
  ...['pay', 'book', 'rpc_pay'].flatMap((id) => stageList(id, [id])),
  ...stageList('parent', ['start_pay']),
  ...stageList('escalating', [{ id: 'pay', tool: 'pay', on_failure: 'escalate' }]),
  ...stageList('undoable', [{ id: 'pay', tool: 'pay', compensate: 'undo' }, 'next']),
  ...stageList('chained', [
    'pay',
    { id: 'next', tool: 'next', input: { of: 'outputs.pay.receipt' } },
  ]),
  { route: 'machine', workflow_id: 'machine', tool_manifest: 'pay' },
  { workflow: 'machine', states: { due: { transitions: { paying } }, paid: { terminal: true } } },
]);

/** A service that has no funds at first, and gives each key the answer that it gave before. */
function replaying(): Answer {
  const stored = new Map<unknown, Reply>();
  return ({ headers: { 'idempotency-key': key } }) => {
    if (!stored.has(key)) stored.set(key, stored.size === 0 ? { status: 402 } : PAID);
    return stored.get(key)!;
  };
}

describe('after a refusal, a call has a new key', () => {
  test.each<[string, string, (run: any) => Promise<any>]>([
    ['when its run is resumed', 'pay', resume],
    ['when the parent of its run is resumed', 'parent', resume],
    ["on an operator's retry", 'escalating', (run) => settle(run, 'retry')],
    [
      "on an agent's retry",
      'machine',
      async (run) => rested(await shared.teller.move(run, 'retry')),
    ],
  ])('%s', async (_, route, again) => {
    shared.bank.on('POST /pay', replaying());
    expect((await again(await start(route))).status).toBe('completed');
    expect(lettersOf(keys('pay'))).toBe('a b');
  });

  test('as a compensation', async () => {
    shared.bank.on('POST /next', { status: 400 }).on('POST /undo', replaying());
    expect((await settle(await start('undoable'), 'retry')).status).toBe('failed');
    expect(lettersOf(keys('undo'))).toBe('a b');
  });

  test('over gRPC', async () => {
    shared.ledger.script('FAILED_PRECONDITION');
    expect((await resume(await start('rpc_pay'))).status).toBe('completed');
    expect(lettersOf(shared.ledger.keys)).toBe('a b');
  });
});

test('a key stays after an unknown outcome, even if a refusal follows', async () => {
  shared.bank.on('POST /pay', 'drop', { status: 402 }, PAID);
  const refused = await settle(await start('escalating'), 'retry');
  expect((await settle(refused, 'retry')).status).toBe('completed');
  expect(lettersOf(keys('pay'))).toBe('a a a');
});

test.each([
  [{ done: false }, 'a a'],
  [{ done: false, voided: true }, 'a b'],
  [{ done: false, voided: 'true' }, 'a a'],
])('when reconcile answers %j, the keys are %s', async (json, letters) => {
  shared.bank.on('POST /book', 'drop', PAID).on('POST /find', { json });
  expect((await start('book')).status).toBe('completed');
  expect(lettersOf(keys('book'))).toBe(letters);
});

test('confirm_done asks for the fields of the lost reply that later steps read', async () => {
  shared.bank.on('POST /pay', 'drop');
  const run = await start('chained');
  const { input_schema } = run.decision.moves.find(({ move }) => move === 'confirm_done');
  expect(input_schema.properties.output.required).toEqual(['receipt']);
  expect((await shared.operator.move(run, 'confirm_done')).json.code).toBe('INVALID_ARGUMENTS');

  await settle(run, 'confirm_done', { output: { receipt: 9 } });
  expect(shared.bank.received('POST /next')[0].json.of).toBe(9);
});
