import { childPlan } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import { childEnded, inheritance } from '.';
import { APPROVER, documents, Drive, drive, OPERATOR, SECOND } from './testing/drive';

const after = (more = {}) => [
  { tool: 'screen', match: ['customer'], require: "reply.verdict == 'clear'", ...more },
];
const screen = { effect: 'read', send: ['customer'] };
const tools = (more = {}) => ({
  screen,
  pay: { send: ['customer', 'amount'], controls: { after: after(more) } },
});
const CLEAR = { verdict: 'clear' };
const screening = (id, customer) => ({ id, tool: 'screen', input: { customer } });
const paying = (more = {}) => ({ id: 'pay', tool: 'pay', input: { customer: 'goal.to' }, ...more });
const outcome = (d) => d.run.error?.code ?? d.run.wait?.reason ?? d.call.step;

describe('a precondition', () => {
  const begin = (goal, stage = {}, more = {}) =>
    drive({ tools: tools(more), stages: [screening('screen', 'goal.of'), paying(stage)] }, goal);

  it.each([
    ['the same customer, who is clear', { of: 'c1', to: 'c1' }, CLEAR, 'pay'],
    ['another customer', { of: 'c1', to: 'c2' }, CLEAR, 'CONTROL_VIOLATED'],
    ['no customer at all', { of: null, to: null }, CLEAR, 'CONTROL_VIOLATED'],
    ['a hit', { of: 'c1', to: 'c1' }, { verdict: 'hit' }, 'CONTROL_VIOLATED'],
    ['an HTML page', { of: 'c1', to: 'c1' }, { text: '<html>' }, 'CONTROL_VIOLATED'],
  ])('on a screen of %s leads to its outcome', (_, goal, reply, expected) => {
    expect(outcome(begin(goal).reply(reply))).toBe(expected);
  });

  it('can compare the reply with the request', () => {
    const limited = (amount) =>
      begin({ of: 1, to: 1, amount }, {}, { require: 'request.amount <= reply.limit' });
    expect([99, 101].map((amount) => outcome(limited(amount).reply({ limit: 100 })))).toEqual([
      'pay',
      'CONTROL_VIOLATED',
    ]);
  });

  it('is checked before anyone is asked, at an approval or at a gate', () => {
    const goal = { of: 'c1', to: 'c2' };
    const stages = [screening('screen', 'goal.of'), { id: 'review', type: 'human_gate' }, paying()];
    const atGate = drive(
      { tools: tools(), stages: stages.with(2, paying({ side_effect: true })) },
      goal,
    );
    for (const d of [begin(goal, { side_effect: true }), atGate]) {
      expect(d.reply(CLEAR).run).toMatchObject({
        error: { code: 'CONTROL_VIOLATED' },
        waitIds: 0,
      });
    }
  });

  it('is checked again as the call leaves, and nothing is sent once the answer is too old', () => {
    const d = begin({ of: 1, to: 1 }, { side_effect: true }, { within: '1h' }).reply(CLEAR);
    d.now += 3_600_001;
    d.move(APPROVER, 'approve').send();
    expect(d.events.at(-1).type).toBe('call_withheld');
    expect(d.run.error.code).toBe('CONTROL_VIOLATED');
  });

  it('counts only the latest call that matches', () => {
    const stages = ['goal.to', 'goal.to', 'goal.other'].map((of, n) => screening(`s${n}`, of));
    const after = (...verdicts) =>
      verdicts.reduce(
        (d, verdict) => d.reply({ verdict }),
        drive({ tools: tools(), stages: [...stages, paying()] }, { to: 'c1', other: 'c2' }),
      );
    expect(outcome(after('clear', 'hit', 'clear'))).toBe('CONTROL_VIOLATED');
    expect(outcome(after('hit', 'clear', 'hit'))).toBe('pay');
  });

  it.each([
    ['none of a batch', {}, []],
    ['only the clear items of one that goes on', { on_item_failure: 'continue' }, ['a']],
  ])('sends %s', (_, more, expected) => {
    const each = { for_each: 'goal.rows', input: { customer: 'item' } };
    const stages = [{ ...screening('screen', ''), ...each }, paying({ ...each, ...more })];
    const d = drive({ tools: tools(), stages }, { rows: ['a', 'b'] });
    d.reply(CLEAR).reply({ verdict: 'hit' });
    expect(d.run.calls.map(({ request }) => JSON.parse(request.body).customer)).toEqual(expected);
  });

  it('keeps a compensation from leaving, and hands it to an operator', () => {
    const stages = [
      screening('screen', 'goal.of'),
      { id: 'hold', tool: 'hold', compensate: { tool: 'pay', input: { customer: 'goal.to' } } },
      { id: 'last', tool: 'hold' },
    ];
    const d = drive({ tools: { ...tools(), hold: {} }, stages }, { of: 'c1', to: 'c2' });
    d.reply(CLEAR).reply().fail('refused').send();
    expect(d.run.wait.failure.code).toBe('CONTROL_VIOLATED');
    expect(d.moves(OPERATOR)).toContain('confirm_done');
  });

  it.each([
    ['c1', 'pay'],
    ['c2', 'CONTROL_VIOLATED'],
  ])("judges a child's screen of %s by its real values", (of, expected) => {
    const child = documents({
      id: 'kyc',
      stages: [screening('screen', 'goal.of')],
      tools: { screen },
    });
    const start = { kind: 'agent', invoke: { route_id: 'kyc' } };
    const stages = [{ id: 'kyc', tool: 'start', input: { of: 'goal.of' } }, paying()];
    const d = drive(
      { tools: { ...tools(), start }, stages },
      { of, to: 'c1' },
      ...child.slice(0, 3),
    );
    const { call } = d;
    const run = new Drive(
      childPlan(d.plan, 'kyc'),
      call.request.body,
      inheritance(d.plan, d.run, call),
    );
    d.startChild().apply(childEnded(run.reply(CLEAR).say().run, call.id, d.now));
    expect(outcome(d)).toBe(expected);
  });
});

it("whoever entered a value that the route's model copies into its move is no second person", () => {
  const input_schema = { type: 'object', properties: { amount: { type: 'number' } } };
  const call = { executor: { kind: 'tool', subject: 'pay' }, input: { amount: 'args.amount' } };
  const states = {
    quote: { transitions: { enter: { target: 'choose', actor: 'human', input_schema } } },
    choose: {
      transitions: {
        pay: { target: 'done', actor: 'agent', input_schema, ...call, requires_approval: true },
      },
    },
    done: { terminal: true },
  };
  const tools = { pay: { send: ['amount'], controls: { approval: true } } };
  const d = drive({ tools, initial: 'quote', states, route: { decided_by: 'model' } });
  d.move(APPROVER, 'enter', { amount: 9999 }).choose('pay', '{"amount":9999}');
  expect(d.move(APPROVER, 'approve').run.calls).toEqual([]);
  expect(d.move(SECOND, 'approve').body).toEqual({ amount: 9999 });
});

it("nor is whoever entered one that the route's model copies from a failure", () => {
  const input_schema = { type: 'object', properties: { amount: { type: 'number' } } };
  const move = (actor, subject) => ({
    target: 'done',
    actor,
    input_schema,
    executor: { kind: 'tool', subject },
    input: { amount: 'args.amount' },
  });
  const enter = {
    transitions: { propose: move('human', 'quote') },
    on_failure: { pay: { ...move('agent', 'pay'), requires_approval: true } },
  };
  const tools = {
    quote: { send: ['amount'], effect: 'read' },
    pay: { send: ['amount'], controls: { approval: true } },
  };
  const states = { enter, done: { terminal: true } };
  const d = drive({ tools, initial: 'enter', states, route: { decided_by: 'model' } });
  d.move(APPROVER, 'propose', { amount: 9900 }).fail('refused').choose('pay', '{"amount":9900}');
  expect(d.move(APPROVER, 'approve').run.calls).toEqual([]);
  expect(d.move(SECOND, 'approve').body).toEqual({ amount: 9900 });
});

it.each(['outputs.price', 'signals.priced'])(
  'nor is the sender of a signal, read as %s',
  (from) => {
    const stages = [
      { id: 'price', wait: { signal: 'priced', key: '"k"', timeout: '1d' } },
      { id: 'pay', tool: 'pay', side_effect: true, input: { amount: `${from}.amount` } },
    ];
    const tools = { pay: { send: ['amount'], controls: { approval: true } } };
    const d = drive({ tools, stages }, {}, { signal: 'priced', senders: { roles: ['approver'] } });
    d.trySignal('priced', 'k', { amount: 7700 }, { sender: APPROVER.sub });
    expect(d.move(APPROVER, 'approve').run.calls).toEqual([]);
    expect(d.move(SECOND, 'approve').body).toEqual({ amount: 7700 });
  },
);
