import { describe, expect, it } from 'vitest';
import { agent, compiled, tool } from '../testing/files';
import {
  auto,
  calling,
  deadline,
  FOR_PAID,
  gate,
  interruptTo,
  POLL,
  problemsOf,
  waiting,
} from '../testing/waits';

const FORM = { type: 'object' };
const PAY = { id: 'pay', tool: 'pay' };
const controlled = (controls) => tool('pay', { send: ['amount'], controls });
const violation = (text) => [
  expect.stringMatching(new RegExp(`^CONTROL_VIOLATED .*${text.replace(/[[\]()]/g, '\\$&')}`)),
];

describe('an approval control', () => {
  const prove = (steps, route) =>
    problemsOf(steps, route, controlled({ approval: { roles: ['approver'] } }));
  const paying = { transitions: { pay: auto('end', calling('pay')) } };
  const move = (more) => ({
    a: { transitions: { t: { target: 'b', actor: 'human', ...more } } },
    b: paying,
  });
  const remind = (role) => ({ remind: [{ after: '1d', add_roles: [role] }] });

  it('holds under a gate with reminders, interrupts and extra moves that lead elsewhere', () => {
    const options = {
      ...remind('approver'),
      interrupt: interruptTo('end'),
      moves: { drop: { next: 'end' } },
    };
    expect(prove([gate('g', options), PAY])).toEqual([]);
  });

  it.each([
    ['g [answer] -> pay', [{ id: 'g', ask: { question: '"?"', who: ['approver'] } }, PAY]],
    ['g [skip] -> pay', [gate('g', { moves: { skip: { next: 'pay' } } }), PAY]],
    ['g [interrupt withdrawn] -> pay', [gate('g', { interrupt: interruptTo('pay') }), PAY]],
    ['g [timeout] -> pay', [gate('g', { deadline: 'goal.due', on_timeout: 'pay' }), PAY]],
    ['g [approve] -> w -> pay', [gate('g'), { id: 'w', wait: { for: '1d' } }, PAY]],
    ['g [approve] -> w -> pay', [gate('g'), { id: 'w', set: { n: '1' } }, PAY]],
    ['w -> pay', [{ id: 'w', wait: FOR_PAID }, PAY]],
    ['a [t] -> b [pay]', move({ wait: { for: '1d' } })],
    ['a [t] -> b [pay]', move({ set: { n: '1' } })],
    [
      'a [answer] -> b [pay]',
      move({ actor: 'deterministic', ask: { question: '"?"', who: ['approver'] } }),
    ],
    [
      'a [t] -> a [1] -> b [pay]',
      move({ target: undefined, branch: { value: '1', cases: { 1: 'b' } } }),
    ],
  ])('is broken on the path %s (%#)', (path, steps) => {
    expect(prove(steps)).toEqual(violation(`without an approval.*: ${path}$`));
  });

  it.each([
    [[gate('g', remind('intern')), PAY]],
    [[{ ...PAY, side_effect: true, gate: remind('intern') }]],
    [move({ gate: remind('intern') })],
    [
      {
        a: {
          transitions: {
            t: { target: 'end', actor: 'human', ...calling('pay'), gate: remind('intern') },
          },
        },
      },
    ],
  ])('is broken by a reminder that adds another role (%#)', (steps) => {
    expect(prove(steps)).toEqual(
      violation('after a reminder with the approval of a role other than'),
    );
  });

  it("is not broken by the reminder of a state's other move", () => {
    const states = move();
    states.a.transitions.drop = { target: 'end', actor: 'human', gate: remind('intern') };
    expect(prove(states)).toEqual([]);
  });

  it("is broken by a reminder's notify, a deadline and a poll", () => {
    expect(prove([gate('g', { remind: [{ after: '1d', notify: 'pay' }] })])).toEqual(
      violation('to notify without an approval'),
    );
    expect(prove([gate('g')], deadline())).toEqual(violation('a deadline asks nobody'));
    const look = tool('look', { effect: 'read', controls: { approval: true } });
    expect(problemsOf([gate('g'), { id: 'p', tool: 'look', poll: POLL }], {}, look)).toEqual(
      violation('a poll asks nobody'),
    );
  });
});

describe('an after control', () => {
  const prove = (steps, route, entry = 'look', ...more) =>
    problemsOf(steps, route, controlled({ after: [entry] }), ...more);
  const ANY_REPLY = { tool: 'look', require: 'true' };
  const branch = (id, next) => ({
    value: `outputs.${id}.ok`,
    cases: { true: next },
    default: 'reject',
  });
  const screen = (next) => ({ id: 's', tool: 'look', branch: branch('s', next) });
  const poll = (keys, more) => ({ id: 'p', tool: 'look', poll: { ...POLL, ...keys }, ...more });

  it("holds after a poll that is branched on, and after a transition's branch", () => {
    expect(prove([poll({}, { branch: branch('p', 'pay') }), PAY])).toEqual([]);
    const s = { actor: 'deterministic', ...calling('look'), branch: branch('s', 'b') };
    expect(
      prove({
        a: { transitions: { s } },
        b: { transitions: { pay: auto('end', calling('pay')) } },
      }),
    ).toEqual([]);
  });

  it("does not take a poll's until for a branch", () => {
    expect(prove([poll(), PAY])).toEqual(violation('whatever "look" has answered'));
  });

  it.each([{ on_timeout: 'pay' }, { interrupt: interruptTo('pay') }])(
    'is broken by a poll that ends with %j',
    (keys) => {
      expect(prove([poll(keys), PAY], {}, ANY_REPLY)).toEqual(
        violation('before "look" has succeeded'),
      );
      expect(prove([screen('p'), poll(keys, { next: 'end' }), PAY])).toEqual(
        violation('whatever "look" has answered'),
      );
    },
  );

  it('is broken by an interrupt that leaves an approval before its call', () => {
    const approved = {
      id: 's',
      tool: 'look',
      requires_approval: true,
      gate: { interrupt: interruptTo('pay') },
    };
    expect(prove([approved, PAY], {}, ANY_REPLY)).toEqual(
      violation('s [interrupt withdrawn] -> pay'),
    );
  });

  it('is broken by a set that replaces the reply before the branch', () => {
    const states = {
      a: { transitions: { s: auto('b', calling('look')) } },
      b: {
        transitions: {
          s: { actor: 'deterministic', set: { ok: 'true' }, branch: branch('s', 'c') },
        },
      },
      c: { transitions: { pay: auto('end', calling('pay')) } },
    };
    expect(prove(states)).toEqual(violation('whatever "look" has answered'));
  });

  it("cannot hold for a deadline's tool, and says why", () => {
    expect(prove([screen('end')], deadline())).toEqual(
      violation('d (a deadline, which can fall due before any step)'),
    );
  });

  it("is not satisfied by a deadline's call, and nothing can branch on that call", () => {
    const looking = deadline({ tool: 'look' });
    expect(prove([PAY], looking, ANY_REPLY)).toEqual(violation('before "look" has succeeded'));
    expect(prove([screen('pay'), PAY], looking)).toEqual(
      violation('nothing can branch on the call of the deadline "d"'),
    );
    expect(prove([screen('pay'), PAY], looking, ANY_REPLY)).toEqual([]);
    const child = { route: 'c', stages: [screen('end')], ...looking };
    expect(prove([{ id: 'c', tool: 'c' }, PAY], {}, 'look', agent('c'), child)).toEqual(
      violation('whatever "look" has answered'),
    );
  });

  it("holds for the compensation of a deadline's own call", () => {
    expect(prove([gate('g')], deadline({ tool: 'look', compensate: 'pay' }), ANY_REPLY)).toEqual(
      [],
    );
  });
});

describe('a trusted input', () => {
  const pay = controlled({ trusted_inputs: ['amount'] });
  const MODEL = { id: 'm', llm_role: 'classify' };
  const paying = (stages, amount) => [...stages, { ...PAY, input: { amount } }];
  const mixed = {
    id: 's',
    set: { said: 'outputs.m.text', sum: 'has(outputs.s) ? outputs.s.sum + goal.n : 0' },
  };

  it.each([
    [[{ id: 'w', wait: FOR_PAID }], 'outputs.w.amount + signals.paid.amount'],
    [[{ id: 'q', ask: { question: '"?"', form: FORM, who: ['clerk'] } }], 'outputs.q.amount'],
    [[MODEL, mixed], 'outputs.s.sum'],
  ])('may come from a signal, a person or a clean field of a set (%#)', (stages, amount) => {
    expect(problemsOf(paying(stages, amount), {}, pay)).toEqual([]);
  });

  it.each([
    [
      [{ id: 'q', ask: { question: '"?"', form: FORM } }],
      'outputs.q.amount',
      `the initiator's answer at "q"`,
    ],
    [[MODEL, mixed], 'outputs.s.said', `the model's answer at "m"`],
    [
      [MODEL, mixed, { id: 't', set: { all: { in: ['outputs.s'] } } }],
      'outputs.t.all',
      `the model's answer at "m"`,
    ],
    [
      [MODEL, { id: 'w', wait: { until: 'outputs.m.text' } }],
      'outputs.w.until',
      `the model's answer at "m"`,
    ],
    [[MODEL], { value: 'goal.n', parts: ['outputs.m.text'] }, `the model's answer at "m"`],
  ])('cannot come from an initiator or a model by any way (%#)', (stages, amount, source) => {
    expect(problemsOf(paying(stages, amount), {}, pay)).toEqual(
      violation(`${source} can reach the trusted input`),
    );
  });

  it("follows an agent's arguments through a set, and not into a signal's data", () => {
    const after = (keys) => ({
      a: { transitions: { t: { target: 'b', actor: 'agent', input_schema: FORM, ...keys } } },
      b: {
        transitions: {
          pay: auto('end', { ...calling('pay'), input: { amount: 'outputs.t.amount' } }),
        },
      },
    });
    expect(problemsOf(after({ set: { amount: 'args.n' } }), {}, pay)).toEqual(
      violation(`the agent's arguments to "t"`),
    );
    expect(problemsOf(after({ wait: FOR_PAID }), {}, pay)).toEqual([]);
  });

  it('is guarded in a deadline as in a step', () => {
    const said = deadline({ input: { amount: 'has(outputs.m) ? outputs.m.text : 0' } });
    expect(problemsOf([MODEL], said, pay)).toEqual(violation(`the model's answer at "m"`));
    const { workflow } = compiled(
      ...waiting([MODEL], deadline({ input: { amount: 'goal.n' } }), pay),
    ).plan;
    expect(workflow.trustedGoal).toEqual(['n']);
  });

  it('is traced through the longest chain of sets', () => {
    const chain = Array.from({ length: 1990 }, (_, at) => ({
      id: `s${at + 1}`,
      set: { text: `outputs.s${at}.text` },
    }));
    expect(
      problemsOf(paying([{ ...MODEL, id: 's0' }, ...chain], 'outputs.s1990.text'), {}, pay),
    ).toEqual(violation(`the model's answer at "s0"`));
  });
});
