import { describe, expect, test } from 'vitest';
import { completion } from '../harness';
import { CHAT, PAID, useBankStack } from './bank-stack';
import { asYaml, child, stageList, tool } from './routes';

const EACH = { for_each: 'goal.payees', concurrency: 1, input: { payee: 'item' } };
const TOGETHER = {
  parallel: ['A', 'B', 'C'].map((id) => ({ id, tool: 'pay', input: { payee: `'${id}'` } })),
};

/** A fan-out whose failure leads to a gate, and from there back to it. */
const batch = (id: string, fanOut: object, tools = ['pay']) => [
  { route: id, workflow_id: id, tool_manifest: id },
  { manifest: id, tools },
  {
    workflow: id,
    stages: [
      { id: 'pay', ...fanOut, on_failure: 'repair', next: 'end' },
      { id: 'repair', type: 'human_gate', gate: { roles: ['operator'] }, next: 'pay' },
    ],
  },
];

const CHECK = {
  id: 'check',
  llm_role: 'classify',
  labels: ['fine', 'fraud'],
  branch: { value: 'outputs.check.label', cases: { fine: 'end', fraud: 'reject' } },
};
const UNDOABLE = { id: 'pay', tool: 'pay', compensate: 'undo' };
const ONCE = { model: { retry: { attempts: 1 } } };

const { shared, start, settle } = useBankStack([
  tool('pay'),
  tool('undo'),
  child('pay', 'payee'),
  ...stageList('pay', ['pay'], ONCE),
  ...batch('each', { ...EACH, tool: 'pay', again: 'unfinished' }),
  ...batch('together', { ...TOGETHER, again: 'unfinished' }),
  ...batch('children', { ...EACH, tool: 'start_pay', again: 'unfinished' }, ['start_pay']),
  ...batch('all', { ...EACH, tool: 'pay', again: 'all' }),
  ...stageList('checked', [UNDOABLE, CHECK], ONCE),
  ...stageList('checked_child', [{ id: 'pay', tool: 'start_pay' }, CHECK], ONCE),
  ...stageList('worded', [UNDOABLE, { id: 'letter', llm_role: 'synthesis' }], ONCE),
]);

describe('a batch that pays A, B and C, is refused C, and is entered again', () => {
  test.each([
    ['each', 'A B C'],
    ['together', 'A B C'],
    ['children', 'A B C'],
    ['all', 'A A B B C'],
  ])('in the route %s pays %s', async (route, expected) => {
    const paid: string[] = [];
    const refusedKeys = new Set<unknown>();
    shared.bank.on('POST /pay', ({ json, headers: { 'idempotency-key': key } }) => {
      if (json.payee === 'C' && refusedKeys.size === 0) refusedKeys.add(key);
      if (refusedKeys.has(key)) return { status: 422 };
      paid.push(json.payee);
      return PAID;
    });

    const waiting = await start(route, { payees: ['A', 'B', 'C'] });
    expect((await settle(waiting, 'approve')).status).toBe('completed');
    expect(paid.sort().join(' ')).toBe(expected);
  });

  test('is refused at publish unless it says what is sent again', async () => {
    const text = asYaml(batch('unstated', { ...EACH, tool: 'pay' }));
    await expect(shared.stack.apply(text)).rejects.toThrow(/again: unfinished/);
  });
});

describe('when the model is down after a payment', () => {
  const paths = () =>
    shared.bank.requests.map(({ path }) => path).filter((path) => !/chat/.test(path));
  const movesOf = (run: any) => run.decision?.moves.map(({ move }) => move).sort();
  const startWithModelDown = (route: string) => (
    shared.bank.on(CHAT, { status: 503 }),
    start(route)
  );

  test.each(['checked', 'checked_child'])(
    'the check in %s waits for an operator, who cannot skip it',
    async (route) => {
      const run = await startWithModelDown(route);
      expect(movesOf(run)).toEqual(['abandon', 'retry']);

      shared.bank.on(CHAT, completion('{"label":"fraud"}'));
      expect((await settle(run, 'retry')).status).toBe('rejected');
      expect(shared.bank.received('POST /pay')).toHaveLength(1);
    },
  );

  test('an operator who abandons the check has the payment undone', async () => {
    expect((await settle(await startWithModelDown('checked'), 'abandon')).status).toBe('failed');
    expect(paths()).toEqual(['/pay', '/undo']);
  });

  test('an operator can skip a letter that nothing reads, and the payment stands', async () => {
    const run = await startWithModelDown('worded');
    expect(movesOf(run)).toEqual(['abandon', 'retry', 'skip']);
    expect((await settle(run, 'skip')).status).toBe('completed');
    expect(paths()).toEqual(['/pay']);
  });

  test('the added respond fails with only a warning', async () => {
    const run = await startWithModelDown('pay');
    expect(run).toMatchObject({ status: 'completed', result: null });
    expect(run.warning).toContain('HTTP_503');
  });
});
