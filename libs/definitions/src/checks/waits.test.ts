import { describe, expect, it } from 'vitest';
import { compiled } from '../testing/files';
import {
  auto,
  calling,
  codesOf,
  deadline,
  FOR_PAID,
  gate,
  interruptTo,
  POLL,
  problemsOf,
  waiting,
} from '../testing/waits';

const closed = (name) => ({
  type: 'object',
  properties: { [name]: { type: 'number' } },
  additionalProperties: false,
});
const reading = (stage, source) => codesOf([stage, { id: 'z', set: { value: source } }]);

describe('an expression', () => {
  const moves = { back: { next: 'z', form: closed('reason') } };

  it.each([
    [{ wait: FOR_PAID }, 'outputs.p.amount', 'outputs.p.amuont'],
    [{ wait: FOR_PAID }, 'signals.paid.amount', 'signals.paid.amuont'],
    [{ wait: { for: '1d' } }, 'outputs.p.until', 'outputs.p.at'],
    [{ set: { n: '1' } }, 'outputs.p.n', 'outputs.p.m'],
    [{ ask: { question: '"?"', form: closed('amount') } }, 'outputs.p.amount', 'outputs.p.sum'],
    [
      gate('p', { form: closed('amount'), moves }),
      'outputs.p.reason + outputs.p.amount',
      'outputs.p.sum',
    ],
  ])('after %j may read %s, and not %s', (stage, known, unknown) => {
    expect(reading({ id: 'p', ...stage }, known)).toEqual([]);
    expect(reading({ id: 'p', ...stage }, unknown)).toEqual(['UNKNOWN_FIELD']);
  });

  it.each([
    [{ wait: { ...FOR_PAID, on_timeout: 'z' } }, 'outputs.p', 'p [timeout] -> z'],
    [{ wait: { ...FOR_PAID, on_timeout: 'z' } }, 'signals.paid', 'p [timeout] -> z'],
    [
      { wait: { for: '1d', interrupt: interruptTo('z') } },
      'outputs.p',
      'p [interrupt withdrawn] -> z',
    ],
    [gate('p', { interrupt: interruptTo('z') }), 'outputs.p', 'p [interrupt withdrawn] -> z'],
    [gate('p', { interrupt: interruptTo('z') }), 'signals.withdrawn', 'p [approve] -> z'],
    [
      { tool: 'pay', side_effect: true, gate: { interrupt: interruptTo('z') } },
      'outputs.p',
      'p [interrupt withdrawn] -> z',
    ],
    [{ tool: 'look', poll: { ...POLL, on_timeout: 'z' } }, 'outputs.p', 'p [timeout] -> z'],
    [
      { tool: 'look', poll: { ...POLL, wake: { signal: 'paid', key: 'goal.id' } } },
      'signals.paid',
      'p -> z',
    ],
    [{ ask: { question: '"?"', timeout: '1d', on_timeout: 'z' } }, 'outputs.p', 'p [timeout] -> z'],
  ])('after %j cannot rely on %s', (stage, source, path) => {
    expect(
      problemsOf([
        { id: 'p', ...stage },
        { id: 'z', set: { value: source } },
      ]),
    ).toEqual([
      `OUTPUT_NOT_PRODUCED ${source} is read, but this path does not produce it: ${path}; test has(${source}) first`,
    ]);
  });

  it("has the interrupt's data and the gate's decision where an interrupt leads", () => {
    const stages = [
      gate('g', { interrupt: interruptTo('z') }, { next: 'end' }),
      { id: 'z', set: { a: 'signals.withdrawn', b: 'decisions.g.move' } },
    ];
    expect(problemsOf(stages)).toEqual([]);
  });

  it('cannot read a signal that no wait takes', () => {
    expect(reading({ id: 'p', wait: FOR_PAID }, 'signals.withdrawn')).toEqual(['UNKNOWN_OUTPUT']);
  });

  it('in a set must test for its own earlier output', () => {
    expect(codesOf([{ id: 'c', set: { n: 'outputs.c.n + 1' } }])).toEqual(['OUTPUT_NOT_PRODUCED']);
    expect(codesOf([{ id: 'c', set: { n: 'has(outputs.c) ? outputs.c.n + 1 : 1' } }])).toEqual([]);
  });
});

it("a transition's branch must cover its own labels", () => {
  const branch = { value: 'outputs.t.label', cases: { yes: 'end' } };
  const t = { actor: 'deterministic', executor: { kind: 'llm', labels: ['yes', 'no'] }, branch };
  expect(codesOf({ a: { transitions: { t } } })).toEqual(['UNCOVERED_LABEL']);
});

it("a model can see a signal's note, and a set and a deadline leave none", () => {
  const seeing = (name) =>
    codesOf(
      [
        { id: 'w', wait: FOR_PAID },
        { id: 's', set: { n: '1' } },
        { id: 'm', llm_role: 'synthesis', sees: [name] },
      ],
      deadline(),
    );
  expect(['w', 's', 'd'].map(seeing)).toEqual([[], ['INVALID_VALUE'], ['INVALID_VALUE']]);
});

describe('a loop through a time', () => {
  const loop = (time, tool = 'pay') =>
    problemsOf([
      gate('g', { deadline: time, on_timeout: 'p' }, { next: 'end' }),
      { id: 'p', tool, next: 'g' },
    ]);

  it('is refused if the time is fixed and the loop writes', () => {
    expect(loop('goal.due')).toEqual([
      'FIXED_TIME_LOOP once the "deadline" of "g" has passed, this loop writes again and again without waiting there: g [timeout] -> p -> g; count from "now", or use "timeout"',
    ]);
  });

  it.each([
    ['goal.due', 'look'],
    ["business_days(now, 1, 'us')", 'pay'],
    ['has(outputs.p) ? outputs.p.due : goal.due', 'pay'],
  ])('is allowed with %s and the tool %s', (time, tool) => {
    expect(loop(time, tool)).toEqual([]);
  });

  it('is refused for a signal in a state machine too', () => {
    const wait = { signal: 'paid', key: 'goal.id', deadline: 'goal.due', on_timeout: 'b' };
    const states = {
      a: { transitions: { w: auto('end', { wait }) } },
      b: { transitions: { p: auto('a', calling('pay')) } },
    };
    expect(codesOf(states)).toEqual(['FIXED_TIME_LOOP']);
  });

  it("is refused where a stage asks again under its gate's deadline", () => {
    const stages = [
      gate('g', { deadline: 'goal.due', on_timeout: 'n' }),
      { id: 'p', tool: 'pay', side_effect: true, next: 'end' },
      { id: 'n', tool: 'nudge', next: 'p' },
    ];
    expect(codesOf(stages)).toEqual(['FIXED_TIME_LOOP']);
  });

  it('is only warned of for a timer, or when it waits for ever', () => {
    const codes = problemsOf([
      { id: 'w', wait: { until: 'goal.due' } },
      { id: 'p', tool: 'pay', next: 'w' },
    ]).map((text) => text.split(':')[0]);
    expect(codes.sort()).toEqual(['FIXED_TIME_LOOP warning', 'NO_ENDING warning']);
  });
});

it("a deadline's write cannot be kept behind a prefetch", () => {
  const route = { ...deadline(), retrieval: { mode: 'prefetch', scope: ['c'] } };
  expect(
    codesOf([{ id: 'search' }], route, { corpus: 'c', invoke: { service: 's', url: '/c' } }),
  ).toEqual(['PREFETCH_SKIPPED']);
});

it('a question costs no model call where the model decides', () => {
  const states = { a: { transitions: { q: auto('end', { ask: { question: '"?"' } }) } } };
  expect(compiled(...waiting(states, { decided_by: 'model' })).worstCaseModelCalls).toBe(0);
});
