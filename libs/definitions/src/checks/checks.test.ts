import { describe, expect, it } from 'vitest';
import { agent, check, compiled, messages, routeOf, tool } from '../testing/files';

const object = (properties, more) => ({ type: 'object', properties, ...more });
const TOOLS = [
  tool('t'),
  tool('typed', {
    effect: 'read',
    input_schema: object({ amount: { type: 'number' } }),
    output_schema: object({
      risk: { enum: ['high', 'low'] },
      name: { type: 'string' },
      lines: { type: 'array', items: object({ price: { type: 'integer' } }) },
    }),
  }),
];
const documentsOf = (workflow, more) => [
  ...routeOf(
    'r',
    workflow,
    /"(t|typed)"/.test(JSON.stringify(workflow)) ? ['t', 'typed'] : [],
    more,
  ),
  ...TOOLS,
];
const said = (result) => messages(result).map((text) => text.replace(/^\S+ /, ''));
const found = (workflow, more, ...others) => said(check(...documentsOf(workflow, more), ...others));
const go = (target, more) => ({ target, actor: 'deterministic', ...more });

describe("a graph's shape", () => {
  it.each([
    [
      [
        { id: 'a', tool: 't', next: 'end' },
        { id: 'b', tool: 't' },
      ],
      'UNREACHABLE_STATE no path leads to "b"',
    ],
    [
      { a: { transitions: { x: go('b') } }, b: {} },
      'DEAD_END "b" has no transitions; give it one, or "terminal: true"',
    ],
    [
      [
        { id: 'a', tool: 't' },
        { id: 'b', tool: 't' },
        { id: 'c', tool: 't', next: 'b' },
      ],
      'ENDLESS_LOOP this loop needs no decision and has no exit: b -> c -> b',
    ],
    [
      { a: { transitions: { x: go('a', { actor: 'agent' }) } } },
      'NO_ENDING warning: no ending can be reached from this loop: a -> a',
    ],
    [
      { a: { transitions: { x: go('end'), y: go('end', { actor: 'agent' }) } } },
      'UNREACHABLE_TRANSITION warning: "y" is never taken, because "x" is deterministic and has no guard',
    ],
    [
      [{ id: 'a' }],
      'EMPTY_STAGE warning: stage "a" has no tool and no llm_role, so it does nothing',
    ],
    [
      [
        { id: 'a', tool: 't' },
        { id: 'b', parallel: [{ id: 'a', tool: 't' }] },
      ],
      'DUPLICATE_STAGE another stage already has the id "a"',
    ],
  ])('is faulted: %j', (workflow, message) => expect(found(workflow)).toEqual([message]));

  it('may loop when a branch leads out', () => {
    expect(
      found([
        {
          id: 'a',
          tool: 't',
          branch: { value: 'outputs.a.done', cases: { true: 'end', false: 'a' } },
        },
      ]),
    ).toEqual([]);
  });
});

describe('an expression', () => {
  const reading = (source, more = {}) => [
    { id: 'a', tool: 'typed', ...more },
    { id: 'b', tool: 'typed', input: { amount: source } },
  ];
  const goal_schema = object({ total: { type: 'number' } }, { additionalProperties: false });

  it.each([
    ['goal.total +', /^INVALID_EXPRESSION/],
    ['two words', /^INVALID_EXPRESSION .*constant text is written/],
    ['sise(goal)', /^INVALID_EXPRESSION .*no function sise/],
    ['('.repeat(4000), /^INVALID_EXPRESSION/],
    ['output.a', /^UNKNOWN_VARIABLE .*did you mean "outputs"/],
    ['item.price + args.x', /^UNKNOWN_VARIABLE there is no "item" here/],
    ['has(outputs.z) ? 1 : 0', /^UNKNOWN_OUTPUT/],
    ['goal.other', /^UNKNOWN_FIELD the schema of goal has no field "other"/],
    ['outputs.a.lines[0].prise * 2', /^UNKNOWN_FIELD the .*did you mean "price"/],
    ['outputs.a.unlisted', /^UNKNOWN_FIELD warning/],
    ['outputs.a.name.first', /^UNKNOWN_FIELD outputs.a.name is of type string/],
    ['outputs.a.name', /^TYPE_MISMATCH outputs.a.name is of type string, but number is needed/],
    ['outputs.b.lines[0].price', /^OUTPUT_NOT_PRODUCED .*: a -> b;/],
  ])('is faulted: %#', (source, message) => {
    expect(found(reading(source), { goal_schema })).toEqual([expect.stringMatching(message)]);
  });

  it('may read an output only if every path produced it, or it asks first', () => {
    const price = 'outputs.a.lines[0].price';
    expect(found(reading(price))).toEqual([]);
    expect(found(reading(price, { on_failure: 'b' }))).toEqual([
      expect.stringContaining('a [failure] -> b;'),
    ]);
    expect(found(reading(`has(outputs.a) ? ${price} : 0`, { on_failure: 'b' }))).toEqual([]);
  });

  it("sees a stage's own output in its compensation, and one item's in a for_each", () => {
    const compensate = { tool: 't', input: { name: 'outputs.b.name', price: 'item.price' } };
    const stages = (list) => [
      { id: 'a', tool: 'typed' },
      { id: 'b', tool: 'typed', for_each: list, compensate },
    ];
    expect(found(stages('outputs.a.lines'))).toEqual([]);
    expect(found(stages('outputs.a.name'))).toEqual([expect.stringMatching(/^TYPE_MISMATCH/)]);
  });

  it("sees a move's arguments, and a gate's form", () => {
    const input_schema = object({ why: { type: 'string' } });
    const machine = (guard) => ({
      a: { transitions: { x: go('end', { actor: 'agent', input_schema, guard }) } },
    });
    expect(found(machine('args.why != ""'))).toEqual([]);
    expect(found(machine('args.wyh != ""'))).toEqual([
      expect.stringContaining('did you mean "why"'),
    ]);
    const gate = { id: 'g', type: 'human_gate', gate: { form: input_schema } };
    expect(found([gate, { id: 'b', tool: 't', input: { why: 'outputs.g.why' } }])).toEqual([]);
  });

  it('fills only a field that the tool takes', () => {
    expect(found([{ id: 'a', tool: 'typed', input: { amuont: '1' } }])).toEqual([
      expect.stringContaining('did you mean "amount"'),
    ]);
  });

  it.each([['goal.totl'], ['outputs.z.name'], ['outputs.a.lines.prise']])(
    'in redact is checked too: %s',
    (path) => {
      expect(found(reading('1'), { goal_schema, redact: [path] })).toEqual([
        expect.stringMatching(/^UNKNOWN_\w+ (the|no)/),
      ]);
    },
  );
});

describe('a branch', () => {
  const labelled = (cases, more) => [
    {
      id: 'a',
      llm_role: 'classify',
      labels: ['yes', 'no'],
      branch: { value: 'outputs.a.label', cases, ...more },
    },
  ];

  it('must cover each label, and name no other', () => {
    expect(found(labelled({ yes: 'end' }))).toEqual([
      'UNCOVERED_LABEL the branch has no case for "no", and no "default"',
    ]);
    expect(found(labelled({ yes: 'end' }, { default: 'reject' }))).toEqual([]);
    expect(found(labelled({ Yes: 'end' }, { default: 'reject' }))).toEqual([
      'UNKNOWN_LABEL the value is never "Yes"; did you mean "yes"?',
    ]);
  });

  it("is warned about a service's verdict that it leaves out", () => {
    const branch = { value: 'outputs.a.risk', cases: { low: 'end' } };
    expect(found([{ id: 'a', tool: 'typed', branch }])).toEqual([
      expect.stringMatching(/^UNCOVERED_LABEL warning/),
    ]);
  });
});

describe('prefetch mode', () => {
  const packed = (stages) =>
    found(
      stages,
      { retrieval: { mode: 'prefetch', scope: ['c'] } },
      { corpus: 'c', invoke: { service: 's', url: '/s' } },
    );

  it('lets only reads come before the pack, on any path', () => {
    expect(packed([{ id: 'a', tool: 'typed' }, { id: 'prefetch' }])).toEqual([]);
    expect(packed([{ id: 'a', tool: 't' }, { id: 'prefetch' }])).toEqual([
      expect.stringContaining('"a" can write before'),
    ]);
    expect(packed([{ id: 'prefetch', on_failure: 'end' }])).toEqual([
      expect.stringMatching(/^PREFETCH_SKIPPED .*: prefetch \[failure\] -> respond$/),
    ]);
  });

  it('is needed by a prefetch stage, and a corpus must be in scope', () => {
    expect(found([{ id: 'prefetch' }])).toEqual([expect.stringMatching(/^MISSING_RETRIEVAL/)]);
    expect(packed([{ id: 'prefetch' }, { id: 'a', tool: 't', corpus: 'd' }])).toEqual([
      expect.stringMatching(/^UNKNOWN_CORPUS/),
    ]);
  });
});

describe('a child route', () => {
  const parent = (id, child, more) => [
    ...routeOf(id, [{ id: 's', tool: child }], [child], more),
    agent(child),
  ];

  it('cannot lead back to its parent', () => {
    expect(said(check(...parent('a', 'b'), ...parent('b', 'c'), ...parent('c', 'a')))).toEqual([
      'CHILD_CYCLE a route cannot start itself: a -> b -> c -> a',
    ]);
    expect(said(check(...parent('a', 'a')))).toEqual([
      'CHILD_CYCLE a route cannot start itself: a -> a',
    ]);
  });

  it('must be given the goal fields that it requires', () => {
    const child = routeOf('b', [{ id: 's', llm_role: 'synthesis' }], [], {
      goal_schema: { required: ['id'] },
    });
    expect(said(check(...parent('a', 'b'), ...child))).toEqual([
      expect.stringMatching(/^MISSING_FIELD route "b" requires "id"/),
    ]);
  });

  it('cannot start an unbounded chain of others', () => {
    const chain = Array.from({ length: 150 }, (_, n) => parent(`r${n}`, `r${n + 1}`)).flat();
    expect(
      said(check(...chain, ...routeOf('r150', [{ id: 's', llm_role: 'synthesis' }])))[0],
    ).toMatch(/^TOO_LARGE/);
  });
});

describe('the worst case of model calls', () => {
  const ask = (id, more) => ({ id, llm_role: 'synthesis', ...more });
  const again = { value: 'outputs.a.text', cases: { again: 'a' }, default: 'end' };

  it.each([
    [1, [{ id: 'a', tool: 't' }]],
    [2, [{ id: 'a', tool: 't', llm_role: 'query_formulation' }]],
    [3, [ask('a', { llm_role: 'classify', labels: ['x'] }), ask('b')]],
    [
      2,
      [
        { id: 'a', branch: { value: 'goal.x', cases: { x: 'd' }, default: 'b' } },
        ask('b'),
        ask('c', { next: 'end' }),
        ask('d'),
      ],
    ],
    [2, [{ id: 'a', parallel: [ask('x'), ask('y')] }]],
    [8, [ask('a', { for_each: 'goal.list', max_items: 7 }), ask('b')]],
    [12, [ask('a', { branch: again })], { limits: { max_steps: 12 } }],
    [5, [ask('a', { branch: again })], { limits: { max_model_calls: 5 } }],
    [1_000_000, [ask('a', { branch: again })], { limits: { max_steps: 1_000_000 } }],
    [0, { a: { transitions: { x: go('end', { actor: 'agent' }) } } }],
    [2, { a: { transitions: { x: go('end', { actor: 'agent' }) } } }, { decided_by: 'model' }],
    [
      10,
      { a: { transitions: { x: go('end', { executor: { kind: 'llm' } }) } } },
      { decided_by: 'model' },
    ],
    [3, [ask('a', { on_failure: { cases: { TIMEOUT: 'b' } }, next: 'end' }), ask('b'), ask('c')]],
  ])('is %i for %j', (calls, workflow, more = {}) => {
    expect(compiled(...documentsOf(workflow, more)).worstCaseModelCalls).toBe(calls);
  });

  it('counts children', () => {
    const documents = [
      ...routeOf('a', [{ id: 's', tool: 'b' }], ['b']),
      agent('b'),
      ...routeOf('b', [ask('x'), ask('y')]),
    ];
    expect(compiled(...documents).worstCaseModelCalls).toBe(3);
  });
});
