import { describe, expect, it } from 'vitest';
import { nextTimer } from '..';
import { APPROVER, documents, drive, OPERATOR, person, SECOND } from '../testing/drive';
import { DAY, HOUR } from '../testing/time';

const provisional = {
  id: 'provisional',
  tool: 'credit',
  input: { amount: '5' },
  compensate: 'undo',
};
const deadlines = [
  { at: "run.started_at + duration('24h')", unless: 'has(outputs.credit)', do: provisional },
];
const tools = { credit: { send: ['amount'] }, undo: {} };
const gate = { approvals: 2 };
const credit = (amount) => ({ id: 'credit', tool: 'credit', side_effect: true, input: { amount } });
const REST = 'has(outputs.provisional) ? 2 : 7';

const SHAPES = {
  'a gate': (amount) => [{ id: 'review', type: 'human_gate', gate }, credit(amount)],
  'an approval': (amount) => [{ ...credit(amount), gate }],
};
const run = (stages) => drive({ tools, stages, deadlines, result: 'outputs' });
const voted = (amount = '7', shape = SHAPES['a gate']) =>
  run(shape(amount)).move(APPROVER, 'approve');
const amounts = (d) => d.sent.map(({ request }) => JSON.parse(request.body).amount);

it.each(Object.entries(SHAPES))('at %s, it is called once and the votes are kept', (_, shape) => {
  const d = voted('7', shape);
  const { id } = d.run.wait;
  expect(d.pass(DAY).reply().run.wait).toMatchObject({ id, votes: [{ by: APPROVER.sub }] });
  expect(nextTimer(d.run)).toBeUndefined();
  expect(d.move(SECOND, 'approve').reply().run.status).toBe('completed');
  expect(amounts(d)).toEqual([5, 7]);
});

it.each(Object.entries(SHAPES))(
  'at %s, a request that it changes is approved again',
  (_, shape) => {
    const afterCall = voted(REST, shape).pass(DAY).reply();
    const duringCall = voted(REST, shape).pass(DAY).send().move(SECOND, 'approve').reply();
    for (const d of [afterCall, duringCall]) {
      expect(d.run).toMatchObject({ calls: [], wait: { votes: [] } });
      d.move(APPROVER, 'approve').move(SECOND, 'approve').reply();
      expect(amounts(d)).toEqual([5, 2]);
    }
  },
);

it('waits for a write that is in flight or in doubt, which can make it unnecessary', () => {
  const stages = [
    { id: 'credit', tool: 'credit' },
    { id: 'rest', wait: { for: '9d' } },
  ];
  const d = run(stages).send().pass(DAY).fail('interrupted');
  expect(d.run).toMatchObject({ calls: [], wait: { reason: 'outcome_unknown' } });
  expect(d.move(OPERATOR, 'confirm_done', {}).run).toMatchObject({ calls: [], deadlines: [] });
});

it('is compensated as any step is', () => {
  const d = voted().pass(DAY).reply().move(SECOND, 'reject');
  expect(d.reply().chain).toContain('undo provisional');
});

it.each([
  ['refused', 'retry', 2],
  ['refused', 'skip', 1],
  ['interrupted', 'confirm_done', 1],
  ['interrupted', 'retry', 2],
])('when it is %s, the wait comes back after an operator says %s', (how, move, calls) => {
  const d = voted();
  const { id } = d.run.wait;
  expect(d.pass(DAY).fail(how).moves(SECOND)).toEqual([]);
  if (d.move(OPERATOR, move).call) d.reply();
  expect(d.run).toMatchObject({ deadlines: [], wait: { id, votes: [{ by: APPROVER.sub }] } });
  expect(new Set(d.sent.map(({ key }) => key)).size).toBe(how === 'refused' ? calls : 1);
  expect(d.sent).toHaveLength(calls);
});

it('a cancel waits for its call, and then undoes it', () => {
  const d = voted().pass(DAY).send().cancel().reply();
  expect(d.call.purpose).toBe('compensate');
  expect(d.reply().run.status).toBe('cancelled');
});

it('a time that cannot be evaluated refuses the start', () => {
  const late = [{ at: 'timestamp(goal.due)', do: provisional }];
  expect(() => drive({ tools, stages: [credit('1')], deadlines: late })).toThrow('INVALID_GOAL');
});

describe('where its call could repeat a write, an operator decides', () => {
  const held = (d) => {
    expect(d.pass(DAY).run.wait.failure.code).toBe('DEADLINE_UNDECIDED');
    expect(d.run.calls.filter(({ purpose }) => purpose === 'deadline')).toEqual([]);
    return d;
  };
  const review = { id: 'review', type: 'human_gate' };

  it('after a child that `unless` reads has started', () => {
    const child = documents({
      id: 'child',
      tools: { pay: {} },
      stages: [{ id: 'pay', tool: 'pay' }],
    });
    const start = { kind: 'agent', invoke: { route_id: 'child' } };
    const spec = {
      tools: { ...tools, start },
      stages: [{ id: 'credit', tool: 'start' }],
      deadlines,
    };
    const d = held(drive({ ...spec, result: '1' }, {}, ...child).startChild());
    expect(d.endChild('completed').move(OPERATOR, 'skip').run.status).toBe('completed');
  });

  it('after a write in a fan-out that failed', () => {
    const each = {
      id: 'credit',
      tool: 'credit',
      for_each: '[1, 2]',
      on_failure: 'review',
      next: 'end',
    };
    const d = held(run([each, review]).reply().fail('refused'));
    expect(d.move(OPERATOR, 'continue').call.purpose).toBe('deadline');
  });

  it.each([
    ['a set', { set: { due: REST } }],
    [
      'a branch',
      { branch: { value: 'has(outputs.provisional)', cases: { true: 'end', false: 'review' } } },
    ],
  ])('after %s has found its output missing', (_, stage) => {
    held(run([{ id: 'early', ...stage }, review, credit('7')]));
  });
});

describe("a state's guards that read its output", () => {
  const pay = { executor: { kind: 'tool', subject: 'credit' }, input: { amount: '7' } };
  const transitions = {
    credit: { actor: 'human', target: 'end', guard: '!has(outputs.provisional)', ...pay },
    close: { actor: 'human', target: 'end', guard: 'has(outputs.provisional)' },
  };
  const choosing = () => drive({ tools, deadlines, states: { open: { transitions } } }).pass(DAY);

  it('are judged again after its call', () => {
    expect(choosing().reply().moves(APPROVER)).toEqual(['close']);
  });

  it('stop a move that was made during its call', () => {
    const d = choosing().send().move(APPROVER, 'credit').reply();
    expect([d.run.calls, d.moves(APPROVER)]).toEqual([[], ['close']]);
  });
});

it('an approval that is asked again keeps its timeout and the roles that a reminder added', () => {
  const remind = [{ after: '1h', add_roles: ['supervisor'] }];
  const d = run([{ ...credit(REST), gate: { timeout: '5d', remind } }]).pass(HOUR);
  const { id, timers } = d.run.wait;
  expect(d.pass(DAY).reply().run.wait.id).not.toBe(id);
  expect(d.run.wait.timers).toEqual(timers);
  expect(d.moves(person('supervisor-1', 'supervisor'))).toEqual(['approve', 'reject']);
});
