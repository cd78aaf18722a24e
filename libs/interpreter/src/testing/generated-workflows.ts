import fc from 'fast-check';
import { check, documents } from './drive';

export const TOOLS = {
  look: { effect: 'read' },
  put: { effect: 'idempotent' },
  post: {},
  pay: {},
  wire: { reconcile: 'look' },
  undo: {},
  tell: {},
  child: { kind: 'agent', invoke: { route_id: 'child' } },
};

/** These are only ever used with `side_effect: true`, and `wire` only with two approvers. */
export const GATED = { pay: 1, wire: 2 };

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

function stageList(size) {
  const ids = Array.from({ length: size }, (_, index) => `s${index}`);
  const target = fc.constantFrom(...ids, 'end', 'reject');
  const on_failure = maybe(fc.oneof(target, fc.constant('escalate')));
  const gate = (approvals) =>
    fc.record({
      approvals,
      timeout: fc.constant('1h'),
      on_timeout: maybe(target),
      on_reject: maybe(target),
      notify: maybe(fc.constant('tell')),
    });
  const call = (id) =>
    fc.oneof(
      fc.record({ tool: fc.constantFrom('look', 'put', 'post', 'child') }),
      fc.constant({ tool: 'look', llm_role: 'query_formulation' }),
      fc.constant({ tool: 'pay', side_effect: true }),
      fc.record({
        tool: fc.constant('wire'),
        side_effect: fc.constant(true),
        gate: gate(fc.constant(2)),
      }),
      fc.record({
        tool: fc.constant('look'),
        branch: fc.record({
          value: fc.constant(`outputs.${id}.v`),
          cases: fc.record({ a: target, b: fc.constant('end') }),
        }),
      }),
    );
  const stage = (id) =>
    fc
      .oneof(
        {
          weight: 5,
          arbitrary: fc
            .tuple(call(id), on_failure, maybe(fc.constant('undo')), fc.nat(3))
            .map(([rest, on_failure, compensate, fan]: any) => ({
              ...rest,
              on_failure,
              compensate,
              ...(fan === 0 &&
                !rest.branch && { for_each: '[1, 2, 3]', concurrency: 2, input: { n: 'item' } }),
            })),
        },
        fc.record({ type: fc.constant('human_gate'), gate: gate(fc.integer({ min: 1, max: 2 })) }),
        fc.record({
          llm_role: fc.constant('classify'),
          labels: fc.constant(['a', 'b']),
          on_failure,
        }),
        fc.record({
          parallel: fc.constant([
            { id: `${id}a`, tool: 'post', compensate: 'undo' },
            { id: `${id}b`, tool: 'child' },
            { id: `${id}c`, llm_role: 'synthesis' },
          ]),
          on_failure,
        }),
      )
      .map((rest: any) => ({ id, ...rest }));
  return fc.record({ stages: fc.tuple(...ids.map(stage)) });
}

function stateMachine(size) {
  const ids = Array.from({ length: size }, (_, index) => `s${index}`);
  const work = fc.constantFrom(
    {},
    { executor: { kind: 'script', subject: 'build' } },
    { executor: { kind: 'tool', subject: 'post' } },
    { executor: { kind: 'tool', subject: 'pay' }, side_effect: true },
  );
  const actor = fc.constantFrom('deterministic', 'agent', 'human');
  const state = (id, index) =>
    fc
      .tuple(
        work,
        actor,
        actor,
        fc.constantFrom(...ids),
        fc.constantFrom('goal.yes', '!goal.yes', 'goal.lost'),
      )
      .map(([rest, first, second, back, guard]) => [
        id,
        {
          transitions: {
            [`${id}_back`]: { target: back, actor: second, guard },
            [`${id}_on`]: { target: ids[index + 1] ?? 'done', actor: first, ...rest },
          },
        },
      ]);
  return fc.tuple(...ids.map(state)).map((states) => ({
    states: { ...Object.fromEntries(states), done: { terminal: true } },
  }));
}

const CHILD = documents({ id: 'child', stages: [{ id: 'only', llm_role: 'synthesis' }] });

/** Plans that `check` accepts, of both forms, with every kind of stage and edge. */
export const plans = fc
  .tuple(
    fc
      .integer({ min: 1, max: 5 })
      .chain((size) => fc.oneof(stageList(size), stageList(size), stateMachine(size))),
    fc.record({
      max_steps: fc.constantFrom(4, 30),
      max_model_calls: maybe(fc.constant(3)),
      timeout: maybe(fc.constant('3h')),
    }),
    fc.boolean(),
  )
  .map(([workflow, limits, byModel]: any) => {
    const route = { limits, ...(workflow.states && byModel && { decided_by: 'model' }) };
    const used = JSON.stringify(workflow);
    const names = Object.keys(TOOLS).filter(
      (name) => used.includes(`"${name}"`) || (name === 'look' && used.includes('"wire"')),
    );
    const tools = Object.fromEntries(names.map((name) => [name, TOOLS[name]]));
    return check([...documents({ route, tools, ...workflow }), ...CHILD]).routes.find(
      ({ id }) => id === 'main',
    )?.plan;
  })
  .filter((plan) => plan !== undefined);
