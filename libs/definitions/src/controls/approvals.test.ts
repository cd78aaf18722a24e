import { stateOf } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import { agent, compiled, routeOf, routeWith, said, tool } from '../testing/files';

const documentsOf = (approval, workflow) =>
  routeWith(workflow, [
    tool('pay', { controls: { approval } }),
    tool('alias', { invoke: { service: 'bank', url: '/pay' } }),
    tool('other'),
    agent('kid', { controls: { approval } }),
    ...routeOf('kid', { a: { terminal: true } }),
  ]);
const problems = (approval, workflow) => said(...documentsOf(approval, workflow));

const pay = (more) => ({ id: 'p', tool: 'pay', ...more });
const gated = (written) => ({ id: 'g', type: 'human_gate', gate: written });
const call = (actor, more) => ({
  target: 'end',
  actor,
  executor: { kind: 'tool', subject: 'pay' },
  ...more,
});
const before = (move) => ({
  a: { transitions: { release: { target: 'b', actor: 'human', ...move } } },
  b: { transitions: { go: call('deterministic') } },
});

/** Every way to approve a call under a gate. */
const WAYS = [
  (gate) => [pay({ side_effect: true, gate })],
  (gate) => [gated(gate), pay()],
  (gate) => [gated(gate), pay({ side_effect: true })],
  (gate) => [gated(gate), pay({ tool: 'alias' })],
  (gate) => [gated(gate), pay({ tool: 'kid' })],
  (gate) => [gated(gate), pay({ llm_role: 'query_formulation' })],
  (gate) => [gated(gate), pay({ for_each: 'goal.list' })],
  (gate) => [gated(gate), { id: 'f', parallel: [pay()] }],
  (gate) => ({ a: { transitions: { go: call('human', { gate }) } } }),
  (gate) => ({ a: { transitions: { go: call('agent', { requires_approval: true, gate }) } } }),
  (gate) => before({ gate }),
];

describe.each(WAYS.map((way) => [way({}), way]))('an approval in %j', (_, workflowWith) => {
  const control = { roles: ['treasury', 'cfo'], approvals: 2 };

  it('holds under a gate that is at least as strict as the control', () => {
    expect(problems(control, workflowWith({ roles: ['cfo'], approvals: 3 }))).toEqual([]);
  });

  it.each([
    [{ allow_initiator: true }, 'remove "allow_initiator"'],
    [{ approvals: 1 }, 'write "approvals: 2"'],
    [{ roles: ['treasury', 'clerk'] }, 'write "roles: [treasury, cfo]"'],
  ])('is refused under a gate with %j', (weaker, fix) => {
    expect(problems(control, workflowWith({ ...control, ...weaker }))).toEqual([
      expect.stringContaining(fix),
    ]);
  });
});

describe('an approval', () => {
  it('must be strict enough on every way in', () => {
    const branch = { value: 'goal.size', cases: { small: 'p' }, default: 'g' };
    const stages = [
      { id: 'a', tool: 'other', branch },
      gated({ roles: ['treasury'] }),
      pay({ side_effect: true }),
    ];
    expect(problems({ roles: ['treasury'] }, stages)).toEqual([
      expect.stringMatching(/a role other than "treasury" .*: a \[small\] -> p$/),
    ]);
  });

  it("is a transition's own in a state machine, however strict the move before it", () => {
    const workflow = before({ gate: { roles: ['treasury'] } });
    workflow.b.transitions = {
      big: call('deterministic', { guard: 'goal.big', side_effect: true }),
      go: call('deterministic'),
    };
    expect(problems({ roles: ['treasury'] }, workflow)).toEqual([
      expect.stringMatching(/a role other .* b \[big\]$/),
    ]);
  });

  it('of a prefetch is not given by a gate, which cannot show its requests', () => {
    const stages = (more) => [gated(), { id: 'terms', type: 'prefetch', ...more }];
    const documents = (more) => [
      ...routeOf('r', stages(more), [], { retrieval: { mode: 'prefetch', scope: ['c'] } }),
      { corpus: 'c', invoke: { service: 'bank', url: '/pay' } },
      tool('pay', { controls: { approval: true } }),
    ];
    expect(said(...documents())).toEqual([expect.stringContaining('without an approval')]);
    expect(said(...documents({ requires_approval: true }))).toEqual([]);
  });

  it('is not given by a move that shows another request', () => {
    const executor = { kind: 'tool', subject: 'other' };
    expect(problems(true, before({ executor }))).toEqual([
      expect.stringContaining('without an approval'),
    ]);
  });

  it('is not given to the state that a second refusal returns to', () => {
    const release = (target) => ({ target, actor: 'human' });
    const workflow = {
      a: { transitions: { first: release('b') } },
      b: {
        transitions: {
          small: call('deterministic', { guard: 'goal.small' }),
          second: release('c'),
        },
      },
      c: { transitions: { large: call('deterministic') } },
    };
    expect(problems(true, workflow)).toEqual([
      expect.stringContaining('c [rejected] -> b [small]'),
    ]);
  });

  it('is embedded for each owner, on a tool and on a child', () => {
    const stages = [
      gated(),
      pay({ tool: 'alias' }),
      pay({ id: 'c', tool: 'kid', side_effect: true }),
    ];
    const { workflow } = compiled(...documentsOf(true, stages)).plan;
    const control = (owner) => [{ owner, aliases: [], approval: true, after: [] }];
    expect(workflow.tools[0].controls).toEqual(control('pay'));
    expect(stateOf(workflow, 'c').transitions[0].work.task.executor.controls).toEqual(
      control('kid'),
    );
  });
});

describe('a way back to a call', () => {
  const control = { roles: ['treasury'], approvals: 2 };
  const repaired = [
    gated(control),
    pay({ side_effect: true, on_failure: 'fix', next: 'end' }),
    { id: 'fix', tool: 'other', next: 'p' },
  ];

  it('counts the gate that the run has met', () => {
    expect(problems(control, repaired)).toEqual([]);
  });

  it('does not count a gate that the run can miss', () => {
    const branch = { value: 'goal.size', cases: { small: 'fix' }, default: 'g' };
    expect(problems(control, [{ id: 'a', tool: 'other', branch }, ...repaired])).toContainEqual(
      expect.stringContaining('fewer than 2 approvals'),
    );
  });

  it("may be a person's move after the call has failed", () => {
    const { a, b } = before({ gate: control });
    const on_failure = { again: { target: 'b', actor: 'human', gate: control } };
    expect(problems(control, { a, b: { ...b, on_failure } })).toEqual([]);
  });
});
