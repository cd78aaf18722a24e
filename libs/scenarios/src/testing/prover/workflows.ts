// Small random routes around a controlled tool, `pay`.
import fc from 'fast-check';
import { routeOf, tool } from '../../../../definitions/src/testing/files';

const IDS = ['a', 'b', 'c', 'd'];
export const pick = fc.constantFrom;
export const rarely = (value) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, { arbitrary: value, weight: 1 });
export const target = pick(...IDS, 'end', 'reject');
const plainTool = pick('pay', 'pay', 'alias', 'screen', 'screen', 'other', 'unsure');

export const output = pick(...IDS).map((id) => `has(outputs.${id}) ? outputs.${id} : 0`);
export const inputOf = (...more) =>
  fc.record({ amount: fc.oneof(pick('goal.amount'), output, output, ...more) });
const strictness = {
  roles: pick(undefined, ['treasury'], ['treasury'], ['treasury'], ['treasury', 'approver']),
  allow_initiator: rarely(pick(true)),
};
const verdict = pick(...IDS).map(
  (id) => `has(outputs.${id}) && has(outputs.${id}.hit) && outputs.${id}.hit`,
);
const gate = fc
  .record({
    on_timeout: rarely(target),
    on_reject: rarely(target),
    notify: rarely(plainTool),
    ...strictness,
  })
  .map((written) => ({ ...written, timeout: written.on_timeout && '1h' }));
const approval = fc.oneof(fc.constant({}), fc.record({ side_effect: pick(true), gate }));
const compensate = rarely(fc.record({ tool: plainTool, input: inputOf() }));
export const merged = (...parts) =>
  fc.tuple(...parts).map((values) => Object.assign({}, ...values));

const call = (tools) => merged(fc.record({ tool: tools, input: inputOf(), compensate }), approval);

export const stage = (id, tools) =>
  merged(
    fc.oneof(
      call(tools),
      call(tools),
      fc.record({ tool: pick('screen', 'screen', 'rescreen') }),
      fc.record({ tool: plainTool, llm_role: pick('query_formulation') }),
      fc.record({ llm_role: pick('classify'), tool: rarely(pick('screen')) }),
      fc.record({ type: pick('human_gate'), gate }),
      fc.record({
        tool: plainTool,
        on_item_failure: rarely(pick('continue')),
        for_each: fc.oneof(
          pick('[]'),
          output.map((one) => `[${one}]`),
        ),
        input: pick({ amount: 'item' }),
      }),
      fc.record({
        parallel: fc.tuple(
          ...[1, 2].map((n) =>
            fc.record({ id: pick(id + n), tool: pick('pay', 'screen', 'other'), compensate }),
          ),
        ),
      }),
    ),
    fc.record({
      id: pick(id),
      on_failure: rarely(
        fc.oneof(target, pick('escalate'), fc.record({ cases: fc.record({ HTTP_409: target }) })),
      ),
      branch: rarely(
        fc.record({
          value: fc.oneof(pick('goal.way == "left"'), verdict),
          cases: fc.record({ true: target }),
          default: target,
        }),
      ),
    }),
  );

const transition = (actors, tools, next) =>
  pick(...actors).chain((actor) =>
    merged(
      fc.record({ actor: pick(actor), target: fc.oneof(pick(next), pick(next), target) }),
      actor === 'deterministic'
        ? fc.record({ guard: rarely(fc.oneof(pick('goal.way == "left"'), verdict)) })
        : fc.record({
            input_schema: pick({ type: 'object' }),
            gate: actor === 'human' ? fc.record(strictness) : pick(undefined),
          }),
      fc.oneof(
        fc.constant({}),
        pick({ executor: { kind: 'llm' } }),
        fc.record({
          executor: fc.record({ kind: pick('tool'), subject: tools }),
          input: actor === 'deterministic' ? inputOf() : inputOf(pick('args')),
          side_effect: rarely(pick(true)),
          compensate,
        }),
      ),
    ),
  );

const state = (id, tools, next) => {
  const any = transition(['deterministic', 'agent', 'human'], tools, next);
  return fc.record({
    transitions: fc.record({ [id]: any, approve: rarely(any) }),
    on_failure: rarely(
      fc.oneof(
        fc.record({ mend: transition(['agent', 'human'], tools, next) }),
        fc.record({ cases: fc.record({ HTTP_409: target }) }),
      ),
    ),
  });
};

/** Chance alone seldom makes a gate the only thing before the call. */
const gatedCall = fc.tuple(
  fc.record({
    id: pick('a'),
    type: pick('human_gate'),
    gate: fc.record({
      timeout: pick('1h'),
      on_timeout: pick('b', 'reject', 'reject'),
      on_reject: pick('b', 'reject', 'reject'),
      ...strictness,
    }),
  }),
  fc.record({
    id: pick('b'),
    tool: pick('pay', 'alias'),
    llm_role: rarely(pick('query_formulation')),
    side_effect: rarely(pick(true)),
    on_failure: rarely(pick('escalate', 'a', 'b')),
  }),
);

const movedCall = fc
  .record({
    gate: fc.record(strictness),
    executor: rarely(pick({ kind: 'tool', subject: 'other' })),
  })
  .map((move) => ({
    a: { transitions: { release: { target: 'b', actor: 'human', ...move } } },
    b: {
      transitions: {
        go: { target: 'end', actor: 'deterministic', executor: { kind: 'tool', subject: 'pay' } },
      },
    },
  }));

/** Nor does it often put a screening, a branch on it and the call in that order. */
const screenedCall = fc.tuple(
  fc.record({
    id: pick('a'),
    tool: pick('screen', 'screen', 'rescreen', 'start_child'),
    for_each: rarely(pick('[]', '[1]')),
    on_failure: rarely(target),
    branch: fc.record({
      value: pick('size(outputs.a) > 0', 'size(outputs.a) > 0', 'goal.way == "left"'),
      cases: fc.record({ true: pick('b', 'b', 'c') }),
      default: pick('c', 'reject', 'reject'),
    }),
  }),
  pick({ id: 'b', tool: 'screen' }, { id: 'b', tool: 'other' }, { id: 'b', type: 'human_gate' }),
  pick({ id: 'c', tool: 'pay' }),
);

/** Nor a model's answer before the call that takes it. */
const wordedCall = fc.tuple(
  pick({ id: 'a', llm_role: 'classify' }),
  merged(
    fc.record({
      id: pick('b'),
      tool: pick('pay', 'unsure'),
      input: pick({ amount: 'outputs.a.text' }),
    }),
    approval,
  ),
);

const workflow = (tools) =>
  fc.oneof(
    fc.oneof(gatedCall, gatedCall, movedCall, wordedCall),
    screenedCall,
    fc.tuple(stage('a', tools), stage('b', tools), stage('c', tools)),
    fc.tuple(...IDS.map((id) => stage(id, tools))),
    fc.record(Object.fromEntries(IDS.map((id, n) => [id, state(id, tools, IDS[n + 1] ?? 'end')]))),
  );

const childWorkflow = fc.oneof(
  fc
    .record({
      id: pick('x'),
      tool: plainTool,
      side_effect: rarely(pick(true)),
      on_failure: rarely(pick('end')),
    })
    .map((one) => [one]),
  pick({
    x: {
      transitions: {
        y: { target: 'z', actor: 'deterministic', executor: { kind: 'tool', subject: 'screen' } },
      },
    },
    z: { terminal: true, result: 'goal' },
  }),
);

const NAMES = ['pay', 'alias', 'screen', 'rescreen', 'other', 'unsure', 'start_child'];

/** Gives a function from the controls of `pay` to documents, of which the first route is the parent. */
export const routesOf = (parents) =>
  fc.tuple(parents, childWorkflow).map(([parent, child]) => (controls) => [
    ...routeOf('parent', parent, NAMES, {
      limits: { max_steps: 5 },
      model: { retry: { attempts: 1 } },
    }),
    ...(JSON.stringify(parent).includes('start_child')
      ? [
          ...routeOf('child', child, NAMES, { limits: { max_steps: 2 } }),
          { capability: 'start_child', kind: 'agent', invoke: { route_id: 'child' } },
        ]
      : [tool('start_child')]),
    tool('pay', { controls, send: ['amount', 'query'] }),
    tool('alias', { invoke: { service: 'bank', url: '/pay' } }),
    tool('screen', { effect: 'read', retry: { attempts: 1 } }),
    tool('rescreen', {
      invoke: { service: 'bank', url: '/screen' },
      effect: 'read',
      retry: { attempts: 1 },
    }),
    tool('other'),
    tool('unsure', { reconcile: 'alias' }),
  ]);

export const routes = routesOf(workflow(fc.oneof(plainTool, plainTool, pick('start_child'))));
