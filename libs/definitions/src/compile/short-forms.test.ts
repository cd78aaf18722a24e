import { JsonNode } from '@interlock/json';
import { evaluate, stateOf } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import { check, compiled, errorCodes, messages, routeOf, said, tool } from '../testing/files';
import { auto, codesOf, problemsOf, waiting } from '../testing/waits';

describe('a route that holds its own steps', () => {
  const stages = [{ id: 'a', tool: 'pay' }];

  it('has the plan of the same route in three documents, and pins only the tools that it names', () => {
    const short = compiled({ route: 'r', stages }, tool('pay'), tool('other'));
    expect(short.plan).toEqual(compiled(...routeOf('r', stages, ['pay']), tool('pay')).plan);
    expect(short.pins.map(({ id }) => id)).toEqual(['r', 'pay']);
  });

  it('is held to a manifest if it names one', () => {
    expect(codesOf(stages, { tool_manifest: 'm' }, { manifest: 'm', tools: ['look'] })).toEqual([
      'UNKNOWN_TOOL',
    ]);
  });

  it.each([{ stages }, { result: '1' }, { initial: 'a' }])(
    'cannot have %j beside a workflow_id',
    (keys) => {
      expect(errorCodes(check(...routeOf('r', stages, ['pay'], keys), tool('pay')))).toEqual([
        'MISPLACED_KEY',
      ]);
    },
  );
});

describe('result', () => {
  it('ends a stage list with no respond stage', () => {
    const { workflow } = compiled(
      ...waiting([{ id: 'a', tool: 'look' }], { result: 'outputs.a' }),
    ).plan;
    expect(workflow.states.map(({ id, ending }) => [id, ending?.result])).toEqual([
      ['a', undefined],
      ['end', 'outputs.a'],
    ]);
  });

  it.each([
    [[{ id: 'a', tool: 'look', on_failure: 'end' }], 'OUTPUT_NOT_PRODUCED'],
    [[{ id: 'a', tool: 'look', next: 'reject' }], 'MISPLACED_KEY'],
    [{ s: { transitions: { a: auto('end') } } }, 'MISPLACED_KEY'],
  ])('is refused after %j', (steps, code) => {
    expect(codesOf(steps, { result: 'outputs.a' })).toEqual([code]);
  });
});

describe('a nested input', () => {
  const sent = (input, goal) => {
    const { workflow } = compiled(...waiting([{ id: 'a', tool: 'pay', input }])).plan;
    const [[, source]] = stateOf(workflow, 'a').transitions[0].work.task.executor.input;
    return evaluate(source, { goal: new JsonNode(goal), outputs: new Map() });
  };

  it('keeps the digits of what it copies', () => {
    const lines = [{ amount: 'goal.n', tags: [], fee: 'goal.n > 1 ? goal.id : 0 // flat\n' }, {}];
    expect(sent({ lines }, '{"n":10.10,"id":12345678901234567890}')).toBe(
      '[{"amount":10.10,"tags":[],"fee":12345678901234567890},{}]',
    );
  });

  it.each(['a": goal, "b', 'back\\slash', 'line\nbreak', 'größe 😀', 'constructor', '// x', ''])(
    'keeps the key %j as text',
    (key) => {
      expect(Object.keys(JSON.parse(sent({ o: { [key]: '1' } }, '{}')))).toEqual([key]);
    },
  );

  it('reports a fault at the line of its own expression', () => {
    const text =
      'route: r\nstages:\n  - id: a\n    tool: pay\n    input:\n      payee:\n        name: goal.name\n        city: gaol.city';
    expect(messages(check(text, tool('pay')))).toEqual([
      expect.stringMatching(/^f.yaml:8:15: UNKNOWN_VARIABLE/),
    ]);
  });

  it.each([
    [{ payee: { name: 'goal.n' } }, 'TYPE_MISMATCH'],
    [{ payee: ['goal.n'] }, 'TYPE_MISMATCH'],
    [{ payee: { nmae: '"x"' } }, 'UNKNOWN_FIELD'],
    [{ payee: { name: '1, "b": 2' } }, 'INVALID_EXPRESSION'],
    [{ payee: { name: null } }, 'INVALID_VALUE'],
    [{ list: Array(2000).fill('goal.n') }, 'INVALID_EXPRESSION'],
  ])('is checked against the schemas (%#)', (input, code) => {
    const payee = {
      type: 'object',
      properties: { name: { type: 'string' } },
      additionalProperties: false,
    };
    const pay = tool('pay', { input_schema: { properties: { payee, list: {} } } });
    const route = { goal_schema: { properties: { n: { type: 'number' } } } };
    expect(codesOf([{ id: 'a', tool: 'pay', input }], route, pay)).toEqual([code]);
  });
});

describe('in prefetch mode', () => {
  const prefetches = (stages) =>
    compiled(
      {
        route: 'r',
        stages: [...stages, { id: 'answer', llm_role: 'synthesis' }],
        retrieval: { mode: 'prefetch', scope: ['c'] },
      },
      { corpus: 'c', invoke: { service: 's', url: '/c' } },
    ).plan.workflow.states.flatMap(({ id, transitions }) =>
      transitions[0]?.work?.kind === 'prefetch' ? id : [],
    );
  const fork = {
    id: 'fork',
    branch: { value: 'goal.go', cases: { true: 'n' }, default: 'reject' },
  };

  it('a stage with no work is the prefetch, whatever its id', () => {
    expect(prefetches([fork, { id: 'n', set: { n: '1' } }, { id: 'search' }])).toEqual(['search']);
  });

  it('a list that names its prefetch gains no other', () => {
    expect(prefetches([{ id: 'idle' }, { id: 'terms', type: 'prefetch' }])).toEqual(['terms']);
  });

  it('a workflow with no route may use such a stage', () => {
    const stages = [
      { id: 'search' },
      { id: 'a', llm_role: 'synthesis', input: { c: 'outputs.search.chunks' } },
    ];
    expect(said({ workflow: 'w', stages })).toEqual([]);
  });
});

describe("a manifest's pin", () => {
  const pinned = (...tools) =>
    problemsOf([{ id: 'a', tool: 'pay' }], { tool_manifest: 'm' }, { manifest: 'm', tools });

  it('cannot be checked without a catalogue, and check says so', () => {
    expect(pinned({ id: 'pay', version: 3 })).toEqual([
      expect.stringMatching(/^PIN_NOT_CHECKED warning: .* version 3 of "pay"/),
    ]);
  });

  it('cannot name two versions of one tool', () => {
    expect(pinned('pay', { id: 'pay', version: 3 })).toContain(
      'INVALID_VALUE "pay" is already listed with another version',
    );
  });
});

describe("a route's examples", () => {
  const withExample = (small) => ({
    goal_schema: { required: ['n'], properties: { n: { type: 'number' } } },
    examples: { small },
  });
  const stages = [{ id: 'a', tool: 'look' }];

  it('keep their digits', () => {
    expect(
      compiled('route: r\nstages: [{ id: a, set: { n: 1 } }]\nexamples: { small: { n: 10.10 } }')
        .examples,
    ).toEqual({ small: '{"n":10.10}' });
  });

  it.each([[{}], [{ n: 'x' }], [{ n: 1, other: 2 }], ['text']])(
    'cannot be %j, which a start would refuse',
    (goal) => {
      expect(codesOf(stages, withExample(goal))).toEqual(['INVALID_EXAMPLE']);
    },
  );
});
