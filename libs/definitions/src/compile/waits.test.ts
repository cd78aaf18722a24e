import { readPlan, stateOf, writePlan } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import { drawingOf } from '../drawing/graph';
import { mermaidOf } from '../drawing/mermaid';
import { agent, compiled, said, tool } from '../testing/files';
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

const DAY = 86_400_000;
const workflowOf = (...given) => readPlan(writePlan(compiled(...waiting(...given)).plan)).workflow;
const only = (stage) => stateOf(workflowOf([stage], { result: '1' }), stage.id);
const QUESTION = { question: '"How much?"' };

describe('a wait', () => {
  it.each([
    [{ for: '2d' }, { kind: 'timer', until: { afterMs: 2 * DAY } }],
    [{ until: 'goal.at' }, { kind: 'timer', until: { at: 'goal.at' } }],
    [FOR_PAID, { kind: 'signal', signal: 'paid', key: 'goal.id', timeout: { afterMs: 3 * DAY } }],
  ])('%j becomes a pause, with no target for its timeout', (wait, pause) => {
    expect(only({ id: 'w', wait }).transitions[0].pause).toEqual(pause);
  });

  it('goes to the initiator or to its roles if it is a question, and rejects when time runs out', () => {
    const own = only({ id: 'q', ask: { ...QUESTION, timeout: '1d' } });
    expect(own.transitions).toEqual([{ name: 'answer', step: 'q', actor: 'agent', target: 'end' }]);
    expect(own.wait.timeout).toEqual({ afterMs: DAY, target: 'q:reject' });
    const [answer] = only({ id: 'q', ask: { ...QUESTION, who: ['clerk'] } }).transitions;
    expect(answer).toMatchObject({
      actor: 'human',
      gate: { roles: ['clerk'], allowInitiator: false },
    });
  });

  it('that ends the list early still gets its answer written', () => {
    const wait = { ...FOR_PAID, on_timeout: 'end', interrupt: interruptTo('end') };
    const { pause } = stateOf(workflowOf([{ id: 'w', wait }]), 'w').transitions[0];
    expect([pause.timeout.target, pause.interrupts[0].target]).toEqual(['respond', 'respond']);
  });

  it('pins and embeds the signals and calendars that it uses, and no others', () => {
    const wait = { signal: 'paid', key: 'goal.id', deadline: "business_days(now, 3, 'us')" };
    const { plan, pins } = compiled(...waiting([{ id: 'w', wait }]));
    expect(pins.map(({ kind, id }) => `${kind} ${id}`).sort()).toEqual([
      'calendar us',
      'route r',
      'signal paid',
    ]);
    expect(plan.workflow.signals.map(({ id }) => id)).toEqual(['paid']);
    expect(plan.workflow.calendars).toEqual([
      { id: 'us', zone: 'America/New_York', weekend: [6, 7], holidays: ['2027-01-18'] },
    ]);
  });

  it.each([
    [{ wait: {} }, 'MISSING_KEY'],
    [{ wait: { signal: 'paid', key: 'goal.id' } }, 'MISSING_KEY'],
    [{ wait: { signal: 'paid', timeout: '1d' } }, 'MISSING_KEY'],
    [{ wait: { ...FOR_PAID, signal: 'payed' } }, 'UNKNOWN_SIGNAL'],
    [{ wait: { ...FOR_PAID, for: '1d' } }, 'MISPLACED_KEY'],
    [{ wait: { ...FOR_PAID, deadline: 'now' } }, 'MISPLACED_KEY'],
    [
      { wait: { ...FOR_PAID, interrupt: [{ signal: 'paid', key: 'goal.id', next: 'end' }] } },
      'INVALID_VALUE',
    ],
    [{ wait: { for: '1d', interrupt: interruptTo('nowhere') } }, 'UNKNOWN_STAGE'],
    [{ wait: { for: '1d', timeout: '2d' } }, 'MISPLACED_KEY'],
    [{ wait: { for: '1d', until: 'now' } }, 'MISPLACED_KEY'],
    [{ wait: { for: '1d' }, tool: 'pay' }, 'MISPLACED_KEY'],
    [{ wait: { for: '1d' }, side_effect: true }, 'MISPLACED_KEY'],
    [{ wait: { for: '1d' }, set: { a: '1' } }, 'MISPLACED_KEY'],
    [{ wait: { for: '1d' }, type: 'human_gate' }, 'MISPLACED_KEY'],
    [{ wait: { until: '2027-01-18' } }, 'TYPE_MISMATCH'],
    [{ wait: { until: "duration('48h')" } }, 'TYPE_MISMATCH'],
    [{ wait: { until: "business_days(now, 1, 'uk')" } }, 'UNKNOWN_CALENDAR'],
    [{ ask: { ...QUESTION, on_timeout: 'end' } }, 'MISPLACED_KEY'],
    [{ ask: QUESTION, gate: { roles: ['clerk'] } }, 'MISPLACED_KEY'],
    [{ poll: POLL, tool: 'pay' }, 'POLL_NOT_A_READ'],
    [{ poll: { ...POLL, every: '999ms' }, tool: 'look' }, 'INVALID_VALUE'],
    [{ poll: { ...POLL, timeout: undefined }, tool: 'look' }, 'MISSING_KEY'],
    [{ poll: POLL, tool: 'look', compensate: 'pay' }, 'MISPLACED_KEY'],
    [{ poll: POLL, tool: 'look', requires_approval: true }, 'MISPLACED_KEY'],
    [{ poll: POLL, tool: 'look', for_each: 'goal.all' }, 'MISPLACED_KEY'],
    [{ poll: POLL, tool: 'look', llm_role: 'query_formulation' }, 'MISPLACED_KEY'],
    [gate('p', { remind: [{ after: '1d' }] }), 'MISSING_KEY'],
    [gate('p', { timeout: '1d', remind: [{ after: '1d', notify: 'nudge' }] }), 'INVALID_VALUE'],
    [gate('p', { moves: { timeout: { next: 'end' } } }), 'RESERVED_NAME'],
    [
      { tool: 'pay', side_effect: true, gate: { moves: { back: { next: 'end' } } } },
      'MISPLACED_KEY',
    ],
  ])('%j is refused with %s', (stage, code) => {
    expect(codesOf([{ id: 'p', ...stage }])).toEqual([code]);
  });

  it('is warned of if no reply can end its poll', () => {
    expect(problemsOf([{ id: 'p', tool: 'look', poll: { ...POLL, until: 'goal.done' } }])).toEqual([
      'REPLY_NOT_READ warning: "until" does not read outputs.p, so no reply can end this poll',
    ]);
  });
});

it("a gate's extra moves follow approve and reject, and one person makes them", () => {
  const options = { approvals: 2, moves: { send_back: { next: 'g' } } };
  const { transitions } = stateOf(
    workflowOf([gate('g', options), { id: 'p', tool: 'pay', side_effect: true }]),
    'g',
  );
  expect(transitions.map((move) => [move.name, move.gate.approvals, move.approvesTarget])).toEqual([
    ['approve', 2, true],
    ['reject', 1, undefined],
    ['send_back', 1, undefined],
  ]);
});

describe('in a state machine', () => {
  const human = (options) => ({ target: 'end', actor: 'human', gate: options });

  it("a question and a branch are states of the written state's name", () => {
    const branch = { value: 'outputs.q.sure', cases: { true: 'end' }, default: 'a' };
    const ask = { ...QUESTION, form: { type: 'object' } };
    const { states } = workflowOf({
      a: { transitions: { q: { actor: 'deterministic', ask, branch } } },
    });
    expect(
      states.map(({ id, name, transitions }) => [
        id,
        name,
        ...transitions.map(({ target }) => target),
      ]),
    ).toEqual([
      ['a', 'a', 'a:q:ask'],
      ['a:q:ask', 'a', 'a:q:branch'],
      ['a:q:branch', 'a', 'end', 'a'],
      ['end', 'end'],
    ]);
  });

  it('the moves of a state share their interrupts, and a reminder names its own moves', () => {
    const shared = { interrupt: interruptTo('reject'), remind: [{ after: '1d', notify: 'nudge' }] };
    const transitions = {
      yes: human(shared),
      no: human(shared),
      up: human({ remind: [{ after: '2d', add_roles: ['boss'] }] }),
    };
    expect(stateOf(workflowOf({ a: { transitions } }), 'a').wait).toEqual({
      interrupts: [{ signal: 'withdrawn', key: 'goal.id', target: 'a:reject' }],
      reminders: [
        { afterMs: DAY, notify: 'nudge', moves: ['yes', 'no'] },
        { afterMs: 2 * DAY, addRoles: ['boss'], moves: ['up'] },
      ],
    });
  });

  it.each([
    [{ transitions: { t: { actor: 'agent' } } }, 'MISSING_KEY'],
    [
      { transitions: { t: auto('end', { branch: { value: '1', cases: { 1: 'end' } } }) } },
      'MISPLACED_KEY',
    ],
    [{ transitions: { t: { target: 'end', actor: 'agent', ask: QUESTION } } }, 'INVALID_VALUE'],
    [
      { transitions: { t: auto('end', { wait: { for: '1d' }, ...calling('pay') }) } },
      'MISPLACED_KEY',
    ],
    [
      { transitions: { t: auto('end', { set: { a: '1' }, requires_approval: true }) } },
      'MISPLACED_KEY',
    ],
    [
      {
        transitions: {
          p: auto('end', {
            poll: { ...POLL, until: 'outputs.p.json' },
            executor: { kind: 'script', subject: 's' },
          }),
        },
      },
      'MISPLACED_KEY',
    ],
    [{ transitions: { t: human({ moves: { back: { next: 'a' } } }) } }, 'MISPLACED_KEY'],
    [
      {
        transitions: {
          t: human({ interrupt: interruptTo('a') }),
          u: human({ interrupt: interruptTo('end') }),
        },
      },
      'INVALID_VALUE',
    ],
    [
      {
        transitions: { t: auto('end') },
        on_failure: { u: human({ interrupt: interruptTo('a') }) },
      },
      'MISPLACED_KEY',
    ],
  ])('%j is refused with %s', (a, code) => {
    expect(codesOf({ a })).toEqual([code]);
  });
});

describe('a deadline', () => {
  const stages = [{ id: 'a', tool: 'look' }];

  it('is a state that nothing leads to, and is not called unreachable', () => {
    expect(problemsOf(stages, deadline())).toEqual([]);
    expect(
      stateOf(workflowOf(stages, deadline({}, { unless: 'has(outputs.a)' })), 'd').deadline,
    ).toEqual({
      at: "now + duration('24h')",
      unless: 'has(outputs.a)',
    });
  });

  it.each([
    [deadline({ id: 'a' }), 'DUPLICATE_STAGE'],
    [deadline({ id: 'respond' }), 'DUPLICATE_STAGE'],
    [deadline({ tool: 'c' }), 'INVALID_VALUE'],
    [deadline({ side_effect: true }), 'UNKNOWN_KEY'],
    [deadline({}, { at: 'outputs.a.due' }), 'UNKNOWN_VARIABLE'],
    [deadline({ input: { n: 'outputs.a.n' } }), 'OUTPUT_NOT_PRODUCED'],
    [{ ...deadline(), result: 'outputs.d' }, 'OUTPUT_NOT_PRODUCED'],
    [{ ...deadline(), stages: [{ id: 'a', next: 'd' }] }, 'UNKNOWN_STAGE'],
  ])('%j is refused with %s', (route, code) => {
    expect(codesOf(stages, route, agent('c'), { route: 'c', stages })).toEqual([code]);
  });

  it('may read an output that its "unless" tests for, and others may test for its own', () => {
    const route = deadline({ input: { n: 'outputs.a.n' } }, { unless: '!has(outputs.a)' });
    expect(problemsOf(stages, { ...route, result: 'has(outputs.d) ? outputs.d : null' })).toEqual(
      [],
    );
  });
});

describe('a calendar and a signal', () => {
  it('read unquoted dates, and days by name or number', () => {
    const text =
      'calendar: il\nzone: Asia/Jerusalem\nweekend: [Fri, 6]\nholidays: [2027-05-12, 2027-04-22]\nthrough: 2027-12-31';
    const route = {
      route: 'r',
      stages: [{ id: 'w', wait: { until: "business_days(now, 1, 'il')" } }],
    };
    expect(compiled(route, text).plan.workflow.calendars).toEqual([
      {
        id: 'il',
        zone: 'Asia/Jerusalem',
        weekend: [5, 6],
        holidays: ['2027-04-22', '2027-05-12'],
        through: '2027-12-31',
      },
    ]);
  });

  it.each([
    [{ zone: 'America/NewYork' }, 'IANA time zone'],
    [{ zone: 'BST' }, 'IANA time zone'],
    [{ holidays: ['2027-02-29'] }, 'a date that exists'],
    [{ holidays: ['01/18/2027'] }, 'a date that exists'],
    [{ holidays: ['2028-01-01'], through: '2027-12-31' }, 'is after "through"'],
    [{ weekend: [0] }, 'a day of the week'],
    [{ weekend: [1, 2, 3, 4, 5, 6, 7] }, 'must leave a business day'],
  ])('refuse %j', (keys, reason) => {
    expect(said({ calendar: 'c', zone: 'UTC', ...keys })).toEqual([
      expect.stringContaining(reason),
    ]);
  });

  it('refuse a signal that does not say who may send it', () => {
    expect(said({ signal: 's' })).toEqual(['MISSING_KEY "senders" is required']);
    expect(said({ signal: 's', senders: {} })).toEqual([
      'INVALID_VALUE "senders" needs "claims" or "roles"',
    ]);
  });

  it('refuse business_days where a run has no calendars', () => {
    const source = "business_days(goal.at, 1, 'us')";
    const controlled = tool('pay', {
      controls: { after: [{ tool: 'look', require: source.replace('goal', 'reply') }] },
    });
    expect(
      codesOf([{ id: 'a', tool: 'look' }], { memory: { long_term: { key: source } } }, controlled),
    ).toEqual(['INVALID_EXPRESSION', 'INVALID_EXPRESSION']);
  });
});

describe('the graph', () => {
  it('shows waits, questions, interrupts, extra moves and deadlines', () => {
    const stages = [
      { id: 'q', ask: QUESTION },
      gate('g', { moves: { send_back: { next: 'q' } } }),
      {
        id: 'w',
        wait: { ...FOR_PAID, on_timeout: 'p', interrupt: interruptTo('reject') },
        next: 'end',
      },
      { id: 'p', tool: 'look', poll: POLL },
    ];
    expect(
      mermaidOf(
        drawingOf(workflowOf(stages, { result: '1', ...deadline({}, { at: 'goal.due' }) })),
      ),
    ).toMatchInlineSnapshot(`
      "flowchart TD
        n0{"q<br>question"}
        n1[/"g"/]
        n2{{"w<br>signal: paid"}}
        n3{{"p<br>poll: look every 1m"}}
        n4(["reject<br>rejected"])
        n5(["end<br>completed"])
        n6>"d<br>pay at goal.due"]
        start(( )) --> n0
        n0 ==>|"answer"| n1
        n1 ==>|"approve"| n2
        n1 ==>|"reject"| n4
        n1 ==>|"send_back"| n0
        n2 --> n5
        n2 -.->|"timeout"| n3
        n2 -.->|"withdrawn"| n4
        n3 --> n5
      "
    `);
  });

  it("draws a transition's branch from its own state", () => {
    const branch = { value: 'outputs.t.ok', cases: { true: 'end' }, default: 'reject' };
    const { nodes, edges } = drawingOf(
      workflowOf({ a: { transitions: { t: { actor: 'agent', ...calling('look'), branch } } } }),
    );
    expect(nodes.map(({ id }) => id)).toEqual(['a', 'end', 'reject']);
    expect(edges).toEqual([
      { from: 'a', to: 'end', label: 't: true', kind: 'agent' },
      { from: 'a', to: 'reject', label: 't: default', kind: 'agent' },
    ]);
  });
});
