import { readPlan, stateOf, writePlan } from '@interlock/plan';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { editorSchema } from '../documents/editor-schema';
import { drawingOf } from '../drawing/graph';
import {
  agent,
  check,
  compiled,
  errorCodes,
  routeOf,
  routeWith,
  said,
  tool,
} from '../testing/files';

const TOOLS = [
  tool('pay', { send: ['amount', 'to'] }),
  tool('guarded', { send: ['amount'], controls: { approval: true } }),
  tool('open'),
  tool('look', { effect: 'read' }),
];
const KID = [agent('kid', { send: ['amount'] }), ...routeOf('kid', { a: { terminal: true } })];
const documentsOf = (workflow, more) => routeWith(workflow, [...TOOLS, ...KID], more);
const codes = (workflow, more) => errorCodes(check(...documentsOf(workflow, more)));
const workflowOf = (workflow) => compiled(...documentsOf(workflow)).plan.workflow;

const pay = (more) => ({ id: 'p', tool: 'pay', ...more });
const gate = (more, stage) => ({ id: 'g', type: 'human_gate', gate: more, ...stage });
const move = (actor, subject, more) => ({
  target: 'end',
  actor,
  executor: { kind: 'tool', subject },
  ...more,
});
const form = { type: 'object', properties: { amount: { type: 'number' } } };

describe('a form with the name of a field of the request', () => {
  const machine =
    (tool = 'guarded', more = {}) =>
    (input) => ({
      a: { transitions: { ok: { target: 'b', actor: 'human', input_schema: form } } },
      b: { transitions: { go: move('deterministic', tool, { input, ...more }) } },
    });
  const SHAPES = [
    ['outputs.p_approval', (input) => [pay({ side_effect: true, gate: { form }, input })]],
    [
      'outputs.p_approval',
      (input) => [pay({ tool: 'kid', side_effect: true, gate: { form }, input })],
    ],
    [
      'outputs.p_approval',
      (input) => [pay({ for_each: 'goal.list', side_effect: true, gate: { form }, input })],
    ],
    [
      'outputs.f_approval',
      (input) => [{ id: 'f', side_effect: true, gate: { form }, parallel: [pay({ input })] }],
    ],
    ['outputs.g', (input) => [gate({ form }), pay({ side_effect: true, input })]],
    ['outputs.g', (input) => [gate({ form }), pay({ tool: 'guarded', input })]],
    [
      'args',
      (input) => ({ a: { transitions: { go: move('human', 'pay', { gate: { form }, input }) } } }),
    ],
    [
      'outputs.go_approval',
      (input) => ({
        a: {
          transitions: { go: move('agent', 'pay', { side_effect: true, gate: { form }, input }) },
        },
      }),
    ],
    ['outputs.ok', machine()],
    ['outputs.ok', machine('pay')],
    ['outputs.ok', machine('pay', { side_effect: true })],
    ['outputs.g', (input) => [gate({ form }), pay({ input })]],
    ['outputs.g', (input) => [gate({ form }), pay({ tool: 'kid', input })]],
    ['outputs.g', (input) => [gate({ form }), pay({ side_effect: true, gate: {}, input })]],
  ];

  it.each(SHAPES)('must feed it from %s (%#)', (source, workflowWith) => {
    const refusal = new RegExp(
      `^FORM_FIELD_NOT_SENT .* write "input: { amount: ${source}.amount }"`,
    );
    for (const input of [undefined, { amount: 'goal.amount' }]) {
      expect(said(...documentsOf(workflowWith(input)))).toEqual([expect.stringMatching(refusal)]);
    }
    expect(codes(workflowWith({ amount: `${source}.amount * 100` }))).toEqual([]);
  });

  it("is compared with the goal's schema when the tool is sent everything", () => {
    const stages = [pay({ tool: 'open', side_effect: true, gate: { form } })];
    expect(codes(stages, { goal_schema: form })).toEqual(['FORM_FIELD_NOT_SENT']);
    expect(codes(stages, { goal_schema: { properties: { sum: {} } } })).toEqual([]);
  });

  it('is compared with the goal at a plain gate too, but not before a read', () => {
    const before = (tool) => codes([gate({ form }), pay({ tool })], { goal_schema: form });
    expect([before('open'), before('look')]).toEqual([['FORM_FIELD_NOT_SENT'], []]);
  });

  it('may feed it through the list of a for_each', () => {
    const each = pay({
      side_effect: true,
      for_each: '[outputs.g.amount]',
      input: { amount: 'item' },
    });
    expect(codes([gate({ form }), each])).toEqual([]);
  });

  it('is not there yet for the list or the gate of its own step', () => {
    const own = { side_effect: true, input: { amount: 'outputs.p_approval.amount' } };
    expect(
      codes([pay({ ...own, gate: { form }, for_each: '[outputs.p_approval.amount]' })]),
    ).toEqual(['OUTPUT_NOT_PRODUCED']);
    expect(
      codes([pay({ ...own, gate: { form, exclude: 'string(outputs.p_approval.amount)' } })]),
    ).toEqual(['OUTPUT_NOT_PRODUCED']);
  });
});

describe('a fan-out', () => {
  const each = (more) => pay({ for_each: 'goal.list', next: 'end', ...more });
  const back = gate({}, { next: 'p' });
  const branch = { value: 'goal.done', cases: { true: 'end' } };

  it.each([
    [(again) => [each({ again, on_failure: 'g' }), back]],
    [(again) => [each({ again, on_failure: { cases: { HTTP_402: 'g' } } }), back]],
    [(again) => [each({ again, tool: 'kid', on_failure: 'g' }), back]],
    [(again) => [each({ again, next: undefined, branch, on_failure: 'g' }), back]],
    [(again) => [each({ again, next: 'g', on_item_failure: 'continue' }), back]],
    [
      (again) => [
        each({ again, on_failure: 'escalate', side_effect: true, gate: { on_reject: 'g' } }),
        back,
      ],
    ],
    [
      (again) => [
        gate({ on_reject: 'g' }),
        each({ again, on_failure: 'escalate', side_effect: true }),
      ],
    ],
    [
      (again) => [
        { id: 'p', again, parallel: [pay({ id: 'x' })], next: 'end', on_failure: 'g' },
        back,
      ],
    ],
  ])('of writes that a run can enter again after a failure must say "again" (%#)', (stagesWith) => {
    expect(said(...documentsOf(stagesWith(undefined)))).toEqual([
      expect.stringMatching(/^AGAIN_NOT_STATED .* write "again: unfinished"/),
    ]);
    expect(stateOf(workflowOf(stagesWith('all')), 'p').transitions[0].work.again).toBe('all');
  });

  it.each([
    [[each({ tool: 'look', on_failure: 'g' }), back]],
    [[each({ on_failure: 'escalate' })]],
    [[each({ next: 'g' }), back]],
  ])('needs no "again" in %j', (stages) => expect(codes(stages)).toEqual([]));

  it.each([
    [[each({ again: 'all' })]],
    [[each({ again: 'unfinished', tool: 'look', on_failure: 'g' }), back]],
    [[each({ again: 'all', next: 'g' }), back]],
    [[pay({ again: 'all', on_failure: 'p' })]],
    [[pay({ on_item_failure: 'continue' })]],
  ])('refuses a key that has no effect in %j', (stages) =>
    expect(codes(stages)).toEqual(['MISPLACED_KEY']),
  );

  it('has "error" in its items only if it goes on after one fails', () => {
    const stages = (more) => [
      { id: 'm', llm_role: 'classify', for_each: 'goal.list', ...more },
      pay({ input: { to: 'outputs.m[0].error.code' } }),
    ];
    expect(codes(stages())).toEqual(['UNKNOWN_FIELD']);
    expect(
      workflowOf(stages({ on_item_failure: 'continue' })).states[0].transitions[0].work,
    ).toMatchObject({
      onItemFailure: 'continue',
      omitsList: true,
    });
  });
});

describe('a joined child that a run can enter again after a failure', () => {
  const payer = [agent('payer'), ...routeOf('payer', [pay()], ['pay'])];
  const above = [agent('above'), ...routeOf('above', [pay({ tool: 'payer' })], ['payer'])];
  const saidOf = (workflow) => said(...routeWith(workflow, [...TOOLS, ...KID, ...payer, ...above]));
  const list = (tool, more) => [
    pay({ tool, next: 'end', on_failure: 'g', ...more }),
    gate({}, { next: 'p' }),
  ];
  const machine = (on_failure) => (tool, more) => ({
    a: { transitions: { p: move('deterministic', tool, more) }, on_failure },
  });
  const recovery = (tool, more) => ({
    a: {
      transitions: { go: move('deterministic', 'look') },
      on_failure: { p: move('agent', tool, more) },
    },
  });

  it.each([
    list,
    machine({ mend: { target: 'a', actor: 'agent' } }),
    machine({ cases: { CHILD_FAILED: 'a' } }),
    recovery,
  ])('must say "again" if it or its own child can write (%#)', (workflowWith) => {
    for (const child of ['payer', 'above']) {
      expect(saidOf(workflowWith(child, {}))).toEqual([
        expect.stringMatching(/^AGAIN_NOT_STATED .*"p".* to resume that child/),
      ]);
      expect(saidOf(workflowWith(child, { again: 'unfinished' }))).toEqual([]);
    }
    expect(saidOf(workflowWith('kid', {}))).toEqual([]);
  });

  it.each([
    [list('kid', { again: 'all' })],
    [list('payer', { again: 'all', join: false })],
    [machine(undefined)('payer', { again: 'all' })],
    [machine({ default: 'a' })('pay', { again: 'all' })],
  ])('is the only single step that takes "again", unlike %j', (workflow) =>
    expect(saidOf(workflow)).toEqual([expect.stringMatching(/^MISPLACED_KEY "again"/)]),
  );
});

describe('a failure that leads back to a write that has succeeded', () => {
  const saidOf = (workflow) => said(...documentsOf(workflow));
  const book = (more) => ({ id: 'book', tool: 'look', on_failure: 'g', next: 'end', ...more });
  const back = gate({}, { next: 'p' });
  const batch = (again) => pay({ for_each: 'goal.list', again, on_failure: 'g' });
  const machine = (more) => ({
    a: {
      transitions: {
        p: move('agent', 'pay', { target: 'b', ...more }),
        no: { target: 'end', actor: 'agent' },
      },
    },
    b: {
      transitions: { book: move('deterministic', 'look') },
      on_failure: { mend: { target: 'a', actor: 'human' } },
    },
  });
  const branch = (value, cases) => ({ next: undefined, branch: { value, cases } });

  it.each([
    [[pay(), book(), back], 'book [failure] -> g [approve] -> p'],
    [[batch('unfinished'), book(), back], 'in spite of "again: unfinished": book [failure] -> g'],
    [[pay(), book({ on_failure: { cases: { HTTP_409: 'p' } } })], 'book [HTTP_409] -> p'],
    [[pay({ on_failure: 'g', ...branch('outputs.p.v', { ok: 'end' }) }), back], 'p [failure] -> g'],
    [machine({}), 'b [mend] -> a'],
  ])('is warned of, with its path (%#)', (workflow, path) => {
    expect(saidOf(workflow)).toEqual([expect.stringMatching(/^WRITE_REPEATED warning.*escalate/)]);
    expect(saidOf(workflow)[0]).toContain(path);
  });

  it.each([
    ['the write is a read', [pay({ tool: 'look' }), book(), back]],
    ['the write itself failed', [pay({ on_failure: 'g', next: 'end' }), back]],
    ['the repair leads to the failed stage', [pay(), book(), gate({}, { next: 'book' })]],
    ['everything is to be sent again', [batch('all'), book(), back]],
    [
      'a success loops too',
      [pay(), book({ next: 'g' }), gate({}, branch('goal.more', { true: 'p', false: 'end' }))],
    ],
    [
      'a branch tests for the write',
      [pay(), book(), gate({}, branch('outputs.p.void', { true: 'p', false: 'book' }))],
    ],
    ['a guard tests for the write', machine({ guard: '!has(outputs.p)' })],
    [
      'the write is undone first',
      [pay({ compensate: 'open' }), book(), { id: 'g', tool: 'open', next: 'p' }],
    ],
  ])('is no fault if %s', (_, workflow) => expect(saidOf(workflow)).toEqual([]));
});

it('a field that mixes "now" with other data is warned of under "again: unfinished"', () => {
  const saidOf = (to, again = 'unfinished') =>
    said(
      ...documentsOf([
        pay({ for_each: 'goal.list', input: { to }, again, on_failure: 'g', next: 'end' }),
        gate({}, { next: 'p' }),
      ]),
    );
  expect(saidOf('item + string(now)')).toEqual([expect.stringMatching(/^AGAIN_READS_NOW .*"to"/)]);
  expect(saidOf('item + string(now)', 'all')).toEqual([]);
  expect(saidOf('string(now)')).toEqual([]);
  expect(saidOf('item + string(run.started_at)')).toEqual([]);
});

describe('failure cases', () => {
  const cases = { HTTP_409: 'end', HTTP_402: 'escalate' };
  const mend = { target: 'a', actor: 'agent' };
  const machine = (onFailure) => ({
    a: { transitions: { go: move('deterministic', 'pay') }, on_failure: onFailure },
  });

  it('lead through respond, are drawn, and survive storage', () => {
    const { plan } = compiled(...documentsOf([pay({ on_failure: { cases, default: 'reject' } })]));
    expect(stateOf(readPlan(writePlan(plan)).workflow, 'p')).toMatchObject({
      failureCases: [
        { code: 'HTTP_409', route: { kind: 'goto', target: 'respond' } },
        { code: 'HTTP_402', route: { kind: 'escalate' } },
      ],
      onFailure: { kind: 'goto', target: 'p:reject' },
    });
    expect(drawingOf(plan.workflow).edges).toContainEqual({
      from: 'p',
      to: 'respond',
      label: 'HTTP_409',
      kind: 'failure',
    });
  });

  it("stand beside a state's moves, and leave the rest to the agent or to the default", () => {
    expect(workflowOf(machine({ cases, mend })).states[0]).toMatchObject({
      failureCases: [{ code: 'HTTP_409' }, { code: 'HTTP_402' }],
      onFailure: { kind: 'ask', moves: [{ name: 'mend' }] },
    });
    expect(workflowOf(machine({ default: 'fail' })).states[0].onFailure).toEqual({ kind: 'fail' });
    expect(codes(machine({ default: 'fail', mend }))).toEqual(['MISPLACED_KEY']);
  });

  it('are warned of where the outcome would be unknown, which a read never has', () => {
    const unsure = { cases: { HTTP_500: 'end', TIMEOUT: 'end', HTTP_409: 'end' } };
    const never = ['HTTP_500', 'TIMEOUT'].map((code) =>
      expect.stringContaining(`CASE_NEVER_TAKEN warning: after ${code}`),
    );
    expect(said(...documentsOf([pay({ on_failure: unsure })]))).toEqual(never);
    expect(said(...documentsOf(machine(unsure)))).toEqual(never);
    expect(said(...documentsOf([pay({ tool: 'look', on_failure: unsure })]))).toEqual([]);
  });

  it('do not take the names "cases" and "default" from moves', () => {
    const { moves } = workflowOf(machine({ cases: mend, default: mend })).states[0].onFailure;
    expect(moves.map(({ name }) => name)).toEqual(['cases', 'default']);
  });

  it.each([
    [[pay({ on_failure: { cases: { 409: 'end' } } })], 'must be an error code, such as HTTP_409'],
    [machine({ cases: { http_409: 'end' } }), 'must be an error code, such as HTTP_409'],
    [[pay({ on_failure: { cases: { HTTP_409: 'dup' } } })], 'which is no stage'],
    [
      [pay({ on_failure: { cases: { HTTP409: 'end' } } })],
      'warning: no step fails with "HTTP409"; did you mean "HTTP_409"?',
    ],
    [[pay({ on_failure: { cases: {} } })], 'must not be empty'],
    [[pay({ on_failure: { default: 'fail' } }), pay({ id: 'fail' })], 'RESERVED_NAME'],
    [machine({ 'a b': mend }), 'must be up to 64 ASCII letters'],
  ])('are faulted in %j', (workflow, text) =>
    expect(said(...documentsOf(workflow))).toEqual([expect.stringContaining(text)]),
  );
});

describe('"sees"', () => {
  const stages = (sees) => [
    { id: 'f', parallel: [pay(), pay({ id: 'q' })] },
    pay({ id: 'hidden', private: true }),
    { id: 'm', llm_role: 'query_formulation', tool: 'open', sees },
  ];

  it('names the steps that leave notes, in a stage and in a transition', () => {
    const seen = (workflow) =>
      stateOf(workflowOf(workflow), 'm').transitions[0].work.task.executor.sees;
    expect(seen(stages(['goal', 'f']))).toEqual(['goal', 'p', 'q']);
    expect(
      seen({
        a: { transitions: { go: move('deterministic', 'pay', { target: 'm' }) } },
        m: {
          transitions: {
            say: { target: 'end', actor: 'deterministic', executor: { kind: 'llm', sees: ['go'] } },
          },
        },
      }),
    ).toEqual(['go']);
  });

  it('refuses an unknown stage, one that leaves no note, and a stage with no model', () => {
    expect(codes(stages(['gaol', 'hidden']))).toEqual(['UNKNOWN_STAGE', 'INVALID_VALUE']);
    expect(codes([pay({ sees: [] })])).toEqual(['MISPLACED_KEY']);
  });
});

describe("a run's own variables", () => {
  const reading = (source, more) => pay({ id: 'z', input: { to: source }, ...more });
  const timed = { timeout: '1h', on_timeout: 'z', on_reject: 'z' };
  const failing = pay({ on_failure: 'z' });
  const after = (source) => ({
    a: {
      transitions: { ok: { target: 'b', actor: 'human' }, no: { target: 'b', actor: 'human' } },
    },
    b: { transitions: { go: move('deterministic', 'pay', { input: { to: source } }) } },
  });

  it.each([
    [[reading('[string(now), run.id, run.initiator, string(run.started_at)]')]],
    [[gate(timed), reading('decisions.g.by')]],
    [[pay({ side_effect: true, gate: timed }), reading('decisions.p.move')]],
    [[pay({ side_effect: true, compensate: { tool: 'pay', input: { to: 'decisions.p.by' } } })]],
    [[failing, reading('calls.p.error.code')]],
    [[reading('has(calls.p) ? calls.p.status : 0'), pay()]],
    [after('decisions.a.move')],
    [
      {
        a: {
          transitions: { go: move('deterministic', 'pay') },
          on_failure: { mend: move('agent', 'pay', { guard: 'calls.go.status == 409' }) },
        },
      },
    ],
  ])('can be read in %j', (workflow) => expect(codes(workflow)).toEqual([]));

  it.each([
    [[reading('run.owner')], 'UNKNOWN_FIELD'],
    [[failing, reading('calls.p.headers')], 'UNKNOWN_FIELD'],
    [[reading('now + duration("2d")')], 'INVALID_EXPRESSION'],
    [[reading('reply.ok')], 'UNKNOWN_VARIABLE'],
    [[pay(), reading('decisions.p.by')], 'UNKNOWN_OUTPUT'],
    [[gate(), reading('calls.g.status')], 'UNKNOWN_OUTPUT'],
    [[reading('decisions.z.by', { side_effect: true })], 'OUTPUT_NOT_PRODUCED'],
    [[pay({ side_effect: true, gate: timed }), reading('calls.p.status')], 'OUTPUT_NOT_PRODUCED'],
    [[gate(), pay({ side_effect: true }), reading('decisions.p.by')], 'OUTPUT_NOT_PRODUCED'],
    [
      [pay({ side_effect: true, for_each: 'goal.list' }), reading('decisions.p.by')],
      'OUTPUT_NOT_PRODUCED',
    ],
    [after('decisions.ok.by'), 'OUTPUT_NOT_PRODUCED'],
  ])('cannot be read in %j', (workflow, code) => expect(codes(workflow)).toEqual([code]));
});

it("an editor's schema takes every key of a request, a control and a failure", () => {
  const isValid = new Ajv({ strict: false }).compile(editorSchema());
  const after = ['look', { tool: 'look', match: ['id'], require: true, within: '1d' }];
  const onFailure = { cases: { HTTP_409: 'end' }, default: 'escalate' };
  const documents = [
    tool('t', {
      retry: { within: '1m', max_backoff: '1s' },
      controls: { approval: { roles: ['a'], approvals: 2 }, after },
    }),
    {
      workflow: 'w',
      stages: [
        pay({ again: 'all', on_item_failure: 'continue', sees: ['goal'], on_failure: onFailure }),
      ],
    },
    { workflow: 'w', states: { a: { on_failure: { ...onFailure, mend: move('agent', 'pay') } } } },
    tool('t', { send: 'some' }),
  ];
  expect(documents.map((document) => isValid(document))).toEqual([true, true, true, false]);
});
