import { describe, expect, it } from 'vitest';
import { APPROVER, drive, OPERATOR, person, REQUESTER, SECOND } from './testing/drive';

const THIRD = person('approver-c', 'approver');
const form = { type: 'object', required: ['amount'], properties: { amount: { type: 'number' } } };
const controls = { approval: true, trusted_inputs: ['amount'] };
const pay = { send: ['amount'], controls };
const shown = (d) => d.run.wait.requests?.map(({ request }) => request.body);
const paid = (d) => d.run.calls.filter(({ step }) => step === 'pay').map((c) => c.request.body);
const payStage = (amount, more = {}) => ({ id: 'pay', tool: 'pay', input: { amount }, ...more });
const payWith = (amount) => ({ executor: { kind: 'tool', subject: 'pay' }, input: { amount } });

/** Each way to write a form that feeds a payment, with the move that fills it in. */
const fedBy = (gate, schema: object = form, read = (path) => path) => [
  [
    'a gate',
    'approve',
    {
      stages: [
        { id: 'review', type: 'human_gate', gate: { ...gate, form: schema } },
        payStage(read('outputs.review.amount'), { side_effect: true }),
      ],
    },
  ],
  [
    'an approval',
    'approve',
    {
      stages: [
        payStage(read('outputs.pay_approval.amount'), {
          side_effect: true,
          gate: { ...gate, form: schema },
        }),
      ],
    },
  ],
  [
    'a human transition',
    'pay',
    {
      states: {
        open: {
          transitions: {
            pay: {
              target: 'end',
              actor: 'human',
              gate,
              input_schema: schema,
              ...payWith(read('args.amount')),
            },
          },
        },
      },
    },
  ],
];

describe.each(fedBy({ approvals: 2 }))(
  'the form of %s with two approvers',
  (_, move, workflow: any) => {
    const begin = () => drive({ tools: { pay }, ...workflow });

    it('pays nothing until two people approve one amount', () => {
      const d = begin().move(APPROVER, move, { amount: 10 });
      const first = d.run.wait.id;
      expect(shown(d)).toEqual(['{"amount":10}']);

      d.move(SECOND, move, { amount: 9999 });
      expect(paid(d)).toEqual([]);
      expect(shown(d)).toEqual(['{"amount":9999}']);
      expect(d.run.wait).toMatchObject({ proposal: { by: SECOND.sub }, votes: { length: 1 } });
      expect(d.tryMove(THIRD, move, undefined, { decision: first }).code).toBe('DECISION_CLOSED');

      expect(paid(d.move(APPROVER, move))).toEqual(['{"amount":9999}']);
    });

    it.each([undefined, '{}', '{"amount":10.1}'])(
      'counts %s as a vote for the proposal',
      (args) => {
        const d = begin().move(APPROVER, move, '{"amount":10.10}');
        expect(paid(d.move(SECOND, move, args))).toEqual(['{"amount":10.10}']);
      },
    );

    it('takes a repeated vote for what it is, however its JSON is spelt', () => {
      const d = begin().move(APPROVER, move, '{"amount":10.0}');
      expect(d.tryMove(APPROVER, move, '{"\\u0061mount":10}').kind).toBe('unchanged');
    });
  },
);

describe.each(
  fedBy({ approvals: 2 }, { ...form, required: [] }, (path) => `has(${path}) ? ${path} : 42`),
)('the optional form of %s', (_, move, workflow: any) => {
  it('does not count a vote for values that were entered after its sender looked', () => {
    const d = drive({ tools: { pay }, ...workflow });
    const seen = d.run.wait.id;
    d.move(APPROVER, move, { amount: 9999 });
    expect(d.run.wait.proposal.replaces).toBe(true);
    expect(d.tryMove(SECOND, move, undefined, { decision: seen }).code).toBe('DECISION_CLOSED');
    expect(paid(d.move(SECOND, move))).toEqual(['{"amount":9999}']);
  });

  it('keeps its id when the first vote leaves the request as it was shown', () => {
    const d = drive({ tools: { pay }, ...workflow });
    const { id } = d.run.wait;
    expect(d.move(APPROVER, move).run.wait.id).toBe(id);
  });
});

describe.each(fedBy({}))('the form of %s with one approver', (_, move, workflow: any) => {
  it('needs a second person before a controlled tool', () => {
    const d = drive({ tools: { pay }, ...workflow }).move(APPROVER, move, { amount: 40 });
    expect([paid(d), shown(d), d.moves(APPROVER)]).toEqual([[], ['{"amount":40}'], []]);
    expect(paid(d.move(SECOND, move))).toEqual(['{"amount":40}']);
  });
});

it('a batch that goes on past bad items still waits for the form that all of them need', () => {
  const each = { for_each: '[1, 2]', on_item_failure: 'continue' };
  const stage = payStage('outputs.pay_approval.amount', {
    side_effect: true,
    gate: { form },
    ...each,
  });
  const d = drive({ tools: { pay }, stages: [stage] }).move(APPROVER, 'approve', { amount: 3 });
  expect(paid(d.move(SECOND, 'approve'))).toEqual(['{"amount":3}', '{"amount":3}']);
});

it('a new proposal keeps the deadline, and tells the deciders its id', () => {
  const gate = { approvals: 2, form, timeout: '1h', notify: 'tell' };
  const d = drive({ tools: { tell: {} }, stages: [{ id: 'review', type: 'human_gate', gate }] });
  const { timers } = d.reply().move(APPROVER, 'approve', { amount: 1 }).run.wait;
  d.now += 1000;
  d.move(SECOND, 'approve', { amount: 2 });
  expect(timers).toHaveLength(1);
  expect(d.run.wait.timers).toEqual(timers);
  expect(d.body.decision_id).toBe(d.run.wait.id);
});

it('whoever supplied a value further back is not enough, even through a lookup', () => {
  const d = drive({
    tools: { pay, quote: { send: ['amount'], effect: 'read' } },
    stages: [
      { id: 'enter', type: 'human_gate', gate: { form } },
      { id: 'quote', tool: 'quote', input: { amount: 'outputs.enter.amount' } },
      payStage('outputs.quote.total', { side_effect: true }),
    ],
  });
  d.move(APPROVER, 'approve', { amount: 5 }).reply({ total: 5 }).move(APPROVER, 'approve');
  expect(paid(d)).toEqual([]);
  expect(paid(d.move(SECOND, 'approve'))).toEqual(['{"amount":5}']);
});

describe('a gate for two seniors', () => {
  const seniors = [person('senior-a', 'senior'), person('senior-b', 'senior')];
  const excluded = person('teller-1', 'senior', 'approver');
  const gate = { roles: ['senior'], approvals: 2, exclude: 'goal.teller' };
  const approve = (d) => seniors.reduce((run, senior) => run.move(senior, 'approve'), d);
  const begin = (stage = {}, tool = {}, ...more) =>
    approve(
      drive(
        {
          tools: { pay: { send: ['amount', 'query'], ...tool } },
          stages: [
            { id: 'review', type: 'human_gate', gate },
            payStage('goal.amount', { side_effect: true, ...stage }),
            ...more,
          ],
        },
        { teller: excluded.sub, amount: 5 },
      ),
    );

  it.each([
    ['a resend', () => begin().fail('interrupted').move(OPERATOR, 'retry')],
    [
      'a resend of an idempotent call',
      () => begin({}, { effect: 'idempotent' }).fail('unusable').move(OPERATOR, 'retry'),
    ],
    ['a retry', () => begin({ on_failure: 'escalate' }).fail('refused').move(OPERATOR, 'retry')],
    ['a resume', () => begin().fail('refused').apply({ type: 'resumed', by: OPERATOR })],
    ['a way back that passes it by', () => begin({ on_failure: 'pay' }).fail('refused')],
    ['a request whose query came later', () => begin({ llm_role: 'query_formulation' }).say('q')],
  ])('stands again before %s', (_, reach) => {
    const d = reach();
    expect([d.moves(APPROVER), d.moves(excluded)]).toEqual([[], []]);
    expect(paid(d.move(seniors[0], 'approve'))).toEqual([]);
    expect(paid(d.move(seniors[1], 'approve'))).toHaveLength(1);
  });

  it('is not asked again for an automatic retry', () => {
    expect(paid(begin().fail('not_sent'))).toHaveLength(1);
  });
});

describe.each([
  ['its own call', { pay: { target: 'end', actor: 'human', ...payWith('goal.amount') } }, {}],
  [
    'the call of the next state',
    { go: { target: 'paying', actor: 'human' } },
    {
      paying: {
        transitions: { pay: { target: 'end', actor: 'deterministic', ...payWith('goal.amount') } },
      },
    },
  ],
])('a human transition that leads to %s', (_, transitions, more) => {
  const [move] = Object.keys(transitions);
  const begin = () =>
    drive({ tools: { pay }, states: { open: { transitions }, ...more } }, { amount: 7 });

  it('shows the request', () => {
    expect(shown(begin())).toEqual(['{"amount":7}']);
  });

  it("has each resend approved, the agent's retry too", () => {
    const d = begin().move(APPROVER, move).fail('refused').move(REQUESTER, 'retry');
    expect([paid(d), shown(d), d.moves(REQUESTER)]).toEqual([[], ['{"amount":7}'], []]);
    expect(paid(d.move(APPROVER, 'approve'))).toEqual(['{"amount":7}']);
  });

  it('is offered again when a resend is rejected', () => {
    const d = begin().move(APPROVER, move).fail('refused').move(REQUESTER, 'retry');
    expect(d.move(APPROVER, 'reject').moves(APPROVER)).toEqual([move]);
  });
});

describe('the variables of a decision', () => {
  it('fix `now` when the request is first shown', () => {
    const d = drive({
      tools: { pay: { send: ['amount'] } },
      stages: [{ id: 'review', type: 'human_gate' }, payStage('now', { side_effect: true })],
    });
    const first = shown(d);
    d.now += 60_000;
    expect(paid(d.move(APPROVER, 'approve'))).toEqual(first);
  });

  it('keep one person from passing two gates', () => {
    const second = { exclude: 'decisions.first.by' };
    const d = drive({
      tools: { pay: { send: ['amount'] } },
      stages: [
        { id: 'first', type: 'human_gate' },
        { id: 'second', type: 'human_gate', gate: second },
        payStage('[decisions.first.comments, decisions.second.move, run.initiator]'),
      ],
    }).move(APPROVER, 'approve', undefined, { comment: 'fine' });
    expect(d.moves(APPROVER)).toEqual([]);
    expect(d.move(SECOND, 'approve').body.amount).toEqual([['fine'], 'approve', 'requester']);
  });
});

describe('a stage that the run reaches by going round its gate', () => {
  const gate = { roles: ['treasury'], approvals: 2, exclude: '"approver-a"' };
  const strict = {
    people: { roles: ['treasury'], barred: [REQUESTER.sub, APPROVER.sub] },
    approvals: 2,
  };
  const TREASURER = person('treasurer-a', 'treasury');
  const begin = (more) =>
    drive({
      tools: { pay: { send: ['amount'] } },
      stages: [
        { id: 'review', type: 'human_gate', gate: { ...gate, ...more } },
        payStage('10', { side_effect: true }),
      ],
    });

  it('waits under that gate after its timeout, which does not fire again', () => {
    const d = begin({ timeout: '1h', on_timeout: 'pay' }).pass(3_600_000);
    expect(d.run.wait).toMatchObject({ step: 'pay', offers: [strict, {}] });
    expect(d.run.wait.timers).toEqual([]);
  });

  it('waits under that gate after a rejection, and can then be rejected for good', () => {
    const d = begin({ on_reject: 'pay' }).move(TREASURER, 'reject');
    expect(d.run.wait).toMatchObject({ step: 'pay', offers: [strict, {}] });
    expect(d.move(TREASURER, 'reject').run.status).toBe('rejected');
  });

  it('waits under that gate when a control kept the gate from opening', () => {
    const after = [{ tool: 'screen', require: 'reply.clear' }];
    const controls = { approval: { roles: ['treasury'], approvals: 2 }, after };
    const d = drive({
      tools: { screen: {}, pay: { send: ['amount'], controls } },
      stages: [
        { id: 'screen', tool: 'screen' },
        { id: 'review', type: 'human_gate', gate },
        payStage('10', { side_effect: true, on_failure: 'again', next: 'end' }),
        { id: 'again', tool: 'screen', next: 'pay' },
      ],
    });
    d.reply({ clear: false }).reply({ clear: true });
    expect(d.run.wait).toMatchObject({ step: 'pay', offers: [strict, {}] });
  });
});

it('lets people who voted for different moves come to agree', () => {
  const gate = { approvals: 2 };
  const transitions = {
    pay: { target: 'end', actor: 'human', gate, ...payWith('10') },
    decline: { target: 'reject', actor: 'human', gate },
  };
  const d = drive({ tools: { pay }, states: { open: { transitions } } }).move(APPROVER, 'pay');
  expect(d.tryMove(APPROVER, 'decline').code).toBe('FORBIDDEN');
  expect(paid(d.move(SECOND, 'decline'))).toEqual([]);
  expect(paid(d.move(SECOND, 'pay'))).toEqual(['{"amount":10}']);
});
