import { describe, expect, it } from 'vitest';
import {
  agent,
  check,
  compiled,
  messages,
  routeOf,
  said as problems,
  tool,
} from '../testing/files';

const NAMES = ['pay', 'screen', 'other'];
const said = (...documents) =>
  problems(...documents).map((text) => text.replace(/^CONTROL_VIOLATED in route "\w+", /, ''));
const violations = (controls, workflow, ...more) =>
  said(
    ...routeOf('r', workflow, [...NAMES, ...more.flatMap((document) => document.capability ?? [])]),
    tool('pay', { controls, send: ['amount', 'query', 'notes'] }),
    tool('screen'),
    tool('other'),
    ...more,
  );
const pay = (more) => ({ id: 'p', tool: 'pay', ...more });
const screen = (more) => ({ id: 's', tool: 'screen', ...more });
const gate = (more) => ({ id: 'g', type: 'human_gate', gate: more });
const ask = (more) => ({ id: 'm', llm_role: 'classify', ...more });
const paying = (actor, more) => ({
  target: 'end',
  actor,
  executor: { kind: 'tool', subject: 'pay' },
  ...more,
});

describe('the control "approval"', () => {
  it.each([
    [[pay({ side_effect: true })]],
    [[gate(), pay()]],
    [[{ id: 'f', parallel: [pay(), screen({ side_effect: true })] }]],
    [[pay({ llm_role: 'classify' })].concat({ id: 'z', tool: 'other' }), 1],
    [{ a: { transitions: { go: paying('agent', { requires_approval: true }) } } }],
    [{ a: { transitions: { go: paying('human') } } }],
  ])('holds in %j', (workflow, warnings = 0) => {
    expect(violations({ approval: true }, workflow)).toEqual(
      Array(warnings).fill(expect.stringContaining('TOOL_NOT_CALLED')),
    );
  });

  it.each([
    [[pay({ side_effect: true, requires_approval: false })], 'without an approval: p'],
    [[gate({ timeout: '1h', on_timeout: 'p' }), pay()], 'without an approval: g [timeout] -> p'],
    [[gate({ on_reject: 'p' }), pay()], 'without an approval: g [reject] -> p'],
    [[gate(), screen(), pay()], 'without an approval: g [approve] -> s -> p'],
    [[gate(), pay({ on_failure: 'p' })], 'without an approval: g [approve] -> p [failure] -> p'],
    [[screen({ side_effect: true, compensate: 'pay' })], 'to compensate without an approval: s'],
    [[gate({ notify: 'pay' })], 'to notify without an approval: g'],
    [
      {
        a: {
          transitions: { go: { target: 'end', actor: 'agent' } },
          on_failure: { force: paying('agent') },
        },
      },
      'without an approval: a [force]',
    ],
  ])('is broken by %j', (workflow, how) => {
    expect(violations({ approval: true }, workflow)).toEqual([`"pay" can be called ${how}`]);
  });

  it('is broken by a reconcile call', () => {
    const stages = [{ id: 'w', tool: 'write', side_effect: true }];
    expect(violations({ approval: true }, stages, tool('write', { reconcile: 'pay' }))).toEqual([
      '"pay" can be called to reconcile without an approval: w',
    ]);
  });
});

describe('the control "after"', () => {
  const after = { after: [{ tool: 'screen', require: 'true' }] };

  it.each([
    [[screen(), pay()]],
    [[screen({ compensate: 'pay' })]],
    [
      [
        screen({ branch: { value: 'outputs.s.x', cases: { a: 'p' } }, on_failure: 'reject' }),
        pay(),
      ],
    ],
  ])('holds in %j', (workflow) => expect(violations(after, workflow)).toEqual([]));

  it.each([
    [[pay(), screen()], 'p'],
    [[screen({ on_failure: 'p' }), pay()], 's [failure] -> p'],
    [[screen({ side_effect: true, gate: { on_reject: 'p' } }), pay()], 's [rejected] -> p'],
    [[screen({ llm_role: 'classify' }), pay()], 's -> p'],
    [[gate({ notify: 'screen' }), pay()], 'g [approve] -> p'],
    [[{ id: 'f', parallel: [screen(), pay()] }], 'f'],
  ])('is broken by %j', (workflow, path) => {
    expect(violations(after, workflow).at(-1)).toBe(
      `"pay" can be called before "screen" has succeeded: ${path}`,
    );
  });

  it('is reported at the call, with the shortest path', () => {
    const workflow = `workflow: w
stages:
  - { id: sort, tool: other, branch: { value: goal.x, cases: { long: a, short: p, right: s } } }
  - { id: a, tool: other, next: p }
  - { id: s, tool: screen }
  - { id: p, tool: pay }`;
    const route = { route: 'r', workflow_id: 'w', tool_manifest: 'm' };
    const tools = [
      { manifest: 'm', tools: NAMES },
      tool('pay', { controls: after }),
      tool('screen'),
      tool('other'),
    ];
    expect(messages(check(workflow, route, ...tools))).toEqual([
      'f.yaml:6:5: CONTROL_VIOLATED in route "r", "pay" can be called before "screen" has succeeded: sort [short] -> p',
    ]);
  });

  it('counts what a joined child is sure to have called', () => {
    const parent = (stage, child) =>
      violations(
        after,
        [{ id: 'c', tool: 'kid', ...stage }, pay()],
        agent('kid'),
        ...routeOf('kid', [child], NAMES),
      );
    expect(parent({}, screen())).toEqual([]);
    expect(parent({ join: false }, screen())).toHaveLength(1);
    expect(parent({}, screen({ on_failure: 'end' }))).toHaveLength(1);
  });

  it('must hold in a child by itself, since anyone can start it', () => {
    expect(
      violations(
        after,
        [screen(), { id: 'c', tool: 'kid' }],
        agent('kid'),
        ...routeOf('kid', [pay()], NAMES),
      ),
    ).toHaveLength(1);
  });
});

describe('the control "trusted_inputs"', () => {
  const trusted = { trusted_inputs: ['amount'] };
  const amount = (source) => ({ input: { amount: source } });
  const input_schema = { type: 'object' };

  it.each([
    [[ask(), pay()]],
    [[ask(), screen(amount('outputs.m.text')), pay(amount('outputs.s.amount'))]],
    [[ask(), pay({ ...amount('outputs.m.text'), side_effect: true })]],
    [[gate({ form: input_schema }), pay(amount('outputs.g.amount'))]],
    [{ a: { transitions: { go: paying('human', { input_schema, ...amount('args.amount') }) } } }],
  ])('holds in %j', (workflow) => expect(violations(trusted, workflow)).toEqual([]));

  it.each([
    [[ask(), pay(amount('double(outputs.m.text) + 1'))], 'the model\'s answer at "m"'],
    [[ask(), pay(amount('outputs[goal.which]'))], 'the model\'s answer at "m"'],
    [[ask(), gate(), pay(amount('outputs.m.text'))], 'the model\'s answer at "m"'],
    [
      [ask(), pay({ for_each: '[outputs.m.text]', ...amount('item') })],
      'the model\'s answer at "m"',
    ],
    [
      [
        ask(),
        screen({ side_effect: true, compensate: { tool: 'pay', ...amount('outputs.m.text') } }),
      ],
      'the model\'s answer at "m"',
    ],
    [
      { a: { transitions: { go: paying('agent', { input_schema, ...amount('args.amount') }) } } },
      'the agent\'s arguments to "go"',
    ],
    [
      {
        a: { transitions: { say: { target: 'b', actor: 'agent', input_schema } } },
        b: { transitions: { go: paying('human', amount('outputs.say.amount')) } },
      },
      'the agent\'s arguments to "say"',
    ],
  ])('is broken by %j', (workflow, words) => {
    expect(violations(trusted, workflow)).toEqual([
      expect.stringContaining(`${words} can reach the trusted input "amount" of "pay"`),
    ]);
  });

  it("is broken by the reconcile call of an approved step, which is another tool's request", () => {
    const stages = [
      ask(),
      { id: 'w', tool: 'write', side_effect: true, ...amount('outputs.m.text') },
    ];
    expect(violations(trusted, stages, tool('write', { reconcile: 'pay' }))).toEqual([
      expect.stringContaining('can reach the trusted input "amount" of "pay"'),
    ]);
  });

  it('covers the query and the notes', () => {
    expect(
      violations({ trusted_inputs: ['query', 'notes'] }, [pay({ llm_role: 'query_formulation' })]),
    ).toHaveLength(2);
  });

  it("follows words into a child's goal, and out of its result", () => {
    const into = [
      ask(),
      { id: 'c', tool: 'kid', side_effect: true, input: { sum: 'outputs.m.text' } },
    ];
    expect(
      violations(trusted, into, agent('kid'), ...routeOf('kid', [pay(amount('goal.sum'))], NAMES)),
    ).toEqual([expect.stringMatching(/answer at "m" can reach .*: m -> c -> route kid: p$/)]);
    const echo = routeOf('kid', { a: { terminal: true, result: 'goal.sum' } });
    const outOf = (sum) => [
      ask(),
      { id: 'c', tool: 'kid', input: { sum } },
      pay(amount('outputs.c.result')),
    ];
    expect(violations(trusted, outOf('outputs.m.text'), agent('kid'), ...echo)).toHaveLength(1);
    expect(violations(trusted, outOf('goal.sum'), agent('kid'), ...echo)).toEqual([]);
  });
});

describe('a control', () => {
  const owned = tool('pay', {
    invoke: { service: 'bank', url: '/cards/{id}/refund' },
    controls: { approval: true, trusted_inputs: ['id'] },
  });
  const through = (invoke, stages = [{ id: 'a', tool: 'alias' }]) =>
    said(
      ...routeOf('r', stages, ['alias']),
      owned,
      tool('alias', { invoke: { service: 'bank', ...invoke } }),
    );

  it.each([
    '/cards/{card}/refund',
    '/cards/7/refund/',
    '/Cards/{id}/%72efund?x=1',
    '/cards/{id}/{action}',
    '/cards/{id}/ref{rest}',
  ])('binds another capability at %s', (url) =>
    expect(through({ url })).toEqual([
      expect.stringContaining('(a control of "pay", on the same endpoint)'),
    ]),
  );

  it.each([
    { url: '/cards/{id}/freeze' },
    { url: '/cards/{id}' },
    { url: '/cards/{id}/refund', method: 'GET' },
    { url: '/cards/{id}/refund', service: 'other' },
  ])('leaves %j alone', (invoke) => expect(through(invoke)).toEqual([]));

  it.each([
    '/x/../cards/{id}/refund',
    '/cards/{id}//refund',
    '/cards/{id}%2Frefund',
    '/cards/{id}/refund;x',
    '/cards/{id}/refund#x',
    '/cards\\{id}',
  ])('cannot be dodged by spelling the path %s', (url) =>
    expect(through({ url })).toEqual([expect.stringContaining('INVALID_URL')]),
  );

  it('follows a trusted part of the path to its other name', () => {
    const stages = [ask(), gate(), { id: 'a', tool: 'alias', input: { card: 'outputs.m.text' } }];
    expect(through({ url: '/cards/{card}/refund' }, stages)).toEqual([
      expect.stringContaining('trusted input "card"'),
    ]);
  });

  it('is listed with the route that it was proved for', () => {
    expect(
      compiled(...routeOf('r', [pay({ side_effect: true })], ['pay']), owned).controls,
    ).toEqual([{ tool: 'pay', approval: true, after: [], trusted_inputs: ['id'] }]);
  });
});
