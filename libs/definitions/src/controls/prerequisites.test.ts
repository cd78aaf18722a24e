import { stateOf } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import { agent, compiled, routeOf, routeWith, said, tool } from '../testing/files';

const at = (url) => ({ service: 'bank', url });
const documentsOf = (entry, workflow, child = { a: { terminal: true } }) =>
  routeWith(workflow, [
    tool('pay', { invoke: at('/pay/{id}'), controls: { after: [entry] } }),
    tool('screen', { invoke: at('/screen/{id}'), effect: 'read' }),
    tool('pay_card', { invoke: at('/pay/{card}') }),
    tool('pay_fixed', { invoke: at('/pay/7') }),
    tool('screen_payee', { invoke: at('/screen/{payee}'), effect: 'read' }),
    tool('other'),
    agent('kid'),
    ...routeOf(
      'kid',
      child,
      JSON.stringify(child).includes('screen') ? ['screen', 'screen_payee'] : [],
    ),
  ]);

const pay = (more) => ({ id: 'p', tool: 'pay', ...more });
const screen = (more) => ({ id: 's', tool: 'screen', ...more });
const other = (id, more) => ({ id, tool: 'other', ...more });
const gate = (more) => ({ id: 'g', type: 'human_gate', ...more });
const on = (cases, otherwise, value = 'outputs.s.hit') => ({
  branch: { value, cases, default: otherwise },
});
const go = (target, more) => ({ target, actor: 'deterministic', ...more });
const calling = (subject, target, more) =>
  go(target, { executor: { kind: 'tool', subject }, ...more });
const paying = (more) => calling('pay', 'end', more);
const machine = (transitions, more) => ({
  a: { transitions: { s: calling('screen', 'b') } },
  b: { transitions },
  ...more,
});
const HIT = 'outputs.s.hit';

describe('a bare "after"', () => {
  const problems = (...rest) => said(...documentsOf('screen', ...rest));
  const UNJUDGED = [expect.stringContaining('whatever "screen" has answered')];

  it.each([
    [[screen(on({ false: 'p' }, 'reject')), pay()]],
    [[screen(on({ false: 'p' })), pay()]],
    [[screen(on({ false: 'p' }, 'g')), gate(), pay()]],
    [[screen(on({ pending: 's' }, 'p')), pay()]],
    [[screen(), other('o', on({ true: 'end' }, 'p')), pay()]],
    [[screen({ id: 'early' }), screen(on({ true: 'reject' }, 'p')), pay()]],
    [
      [
        screen({
          for_each: 'goal.list',
          ...on({ true: 'reject' }, 'p', 'outputs.s.exists(r, r.hit)'),
        }),
        pay(),
      ],
    ],
    [[{ id: 'f', parallel: [screen(), other('o')], ...on({ true: 'reject' }, 'p') }, pay()]],
    [[screen(on({ true: 'reject' }, 'o')), other('o', { compensate: 'pay' })]],
    [machine({ go: paying({ guard: `!${HIT}` }) })],
    [machine({ stop: go('reject', { guard: HIT }), go: paying() })],
    [machine({ stop: go('reject', { guard: HIT }), go: paying({ actor: 'agent' }) })],
  ])('holds in %j', (workflow) => expect(problems(workflow)).toEqual([]));

  it.each([
    [[screen(), pay()]],
    [[screen(), gate(), pay()]],
    [[screen(on({ true: 'reject' }, 'p', 'goal.hit')), pay()]],
    [[screen(on({ true: 'p' }, 'reject', 'has(outputs.s)')), pay()]],
    [[screen(on({ true: 'p' }, 'p')), pay()]],
    [[screen(on({ true: 'p', false: 'p' })), pay()]],
    [[screen(on({ true: 'p', false: 'p' }, 'reject')), pay()]],
    [[screen(on({ true: 'o' }, 'p')), other('o', { on_failure: 'reject' }), pay()]],
    [[screen(on({ true: 'o' }, 'g')), other('o'), gate(), pay()]],
    [[screen(), { id: 'b', ...on({ false: 'p' }), on_failure: 'p' }, pay()]],
    [[screen(on({ true: 'reject' }, 'later')), screen({ id: 'later' }), pay()]],
    [[screen(), screen({ id: 'later', ...on({ true: 'reject' }, 'p') }), pay()]],
    [[screen({ compensate: 'pay', ...on({ true: 'reject' }, 'end') })]],
    [machine({ go: paying() })],
    [
      machine({
        flag: go('reject', { actor: 'agent', guard: HIT }),
        go: paying({ actor: 'agent' }),
      }),
    ],
    [
      machine(
        { log: go('c', { guard: HIT }), skip: go('c') },
        { c: { transitions: { go: paying() } } },
      ),
    ],
    [
      machine(
        { s: calling('other', 'c') },
        { c: { transitions: { go: paying({ guard: `!${HIT}` }) } } },
      ),
    ],
  ])('is broken by %j', (workflow) => expect(problems(workflow)).toEqual(UNJUDGED));

  it('is broken when each case makes the call in a stage of its own', () => {
    const stages = [screen(on({ true: 'p' }, 'q')), pay({ next: 'end' }), pay({ id: 'q' })];
    expect(problems(stages)).toEqual([...UNJUDGED, ...UNJUDGED]);
  });

  it('names the path and both ways to mend it', () => {
    expect(problems([other('o'), screen(), gate(), pay()])).toEqual([
      expect.stringMatching(
        /branch on outputs\.s .* "after: \[{ tool: screen, require: .*: o -> s -> g \[approve\] -> p$/,
      ),
    ]);
  });

  it('with "match" needs a branch on an earlier call too, since that may be the one that matches', () => {
    const stages = [screen({ id: 'early' }), screen(on({ true: 'reject' }, 'p')), pay()];
    expect(said(...documentsOf({ tool: 'screen', match: ['id'] }, stages))).toEqual(UNJUDGED);
  });

  const returning = (result) => ({
    a: { transitions: { s: calling('screen', 'z') } },
    z: { terminal: true, result },
  });
  const telling = machine(
    { stop: go('hit', { guard: HIT }), pass: go('clear') },
    { hit: { terminal: true, result: 'true' }, clear: { terminal: true, result: 'false' } },
  );
  const onChild = (field) => on({ true: 'reject' }, 'p', `outputs.c.${field}`);

  it.each([
    [[screen(on({ true: 'reject' }, 'end'))], {}, []],
    [returning(HIT), onChild('result'), []],
    [telling, onChild('result'), []],
    [[screen()], {}, UNJUDGED],
    [returning(HIT), {}, UNJUDGED],
    [returning(HIT), onChild('status'), UNJUDGED],
    [returning('true'), onChild('result'), UNJUDGED],
    [telling, {}, UNJUDGED],
  ])('follows the child %j into a parent with %j', (child, stage, expected) => {
    expect(problems([{ id: 'c', tool: 'kid', ...stage }, pay()], child)).toEqual(expected);
  });
});

describe('a precondition', () => {
  const full = { tool: 'screen', match: ['id'], require: '!reply.hit', within: '1d' };
  const controlsIn = (...args) =>
    compiled(...documentsOf(...args)).plan.workflow.tools.at(-1).controls;

  it('is embedded with the names and the sources of this plan', () => {
    const stages = [screen(), { id: 'c', tool: 'kid' }, pay({ tool: 'pay_card' })];
    const sources = [
      { route: 'r', tool: 'screen', aliases: [] },
      { route: 'kid', tool: 'screen_payee', aliases: [['id', 'payee']] },
    ];
    expect(controlsIn(full, stages, [screen({ tool: 'screen_payee' })])).toEqual([
      {
        owner: 'pay',
        aliases: [['id', 'card']],
        approval: false,
        after: [
          { tool: 'screen', sources, match: ['id'], require: '!reply.hit', withinMs: 86_400_000 },
        ],
      },
    ]);
  });

  it('is embedded for its order alone only when a for_each, which may be empty, keeps that', () => {
    const answered = { tool: 'screen', require: 'true' };
    const each = screen({ for_each: 'goal.list' });
    expect(controlsIn(answered, [screen(), pay()])).toBeUndefined();
    expect(controlsIn(answered, [each, pay()])[0].after).toMatchObject([{ tool: 'screen' }]);
    expect(controlsIn(answered, [{ id: 'c', tool: 'kid' }, pay()], [each])[0].after).toHaveLength(
      1,
    );
  });

  it('refuses a capability that fixes a matched value in its URL', () => {
    expect(said(...documentsOf(full, [screen(), pay({ tool: 'pay_fixed' })]))).toEqual([
      expect.stringContaining('with no field of its own for "id"'),
    ]);
  });

  it("lends the call's on_failure to the gate before it, unless that would only fail the gate again", () => {
    const gateOf = (onFailure, own) => {
      const stages = [screen(), gate(own), pay({ side_effect: true, on_failure: onFailure })];
      return stateOf(compiled(...documentsOf(full, stages)).plan.workflow, 'g');
    };
    expect(gateOf({ cases: { CONTROL_VIOLATED: 's' }, default: 'escalate' })).toMatchObject({
      failureCases: [{ code: 'CONTROL_VIOLATED', route: { target: 's' } }],
      onFailure: { kind: 'escalate' },
    });
    expect(gateOf('escalate', { on_failure: 'fail' }).onFailure).toEqual({ kind: 'fail' });
    expect(gateOf('g').onFailure).toEqual({ kind: 'unstated' });
  });
});

it('a requirement that is not CEL is reported where it stands', () => {
  const entry = { tool: 'screen', require: 'reply.verdict ==' };
  expect(said(...documentsOf(entry, [screen(), pay()]))).toEqual([
    expect.stringContaining('this is not CEL'),
  ]);
});
