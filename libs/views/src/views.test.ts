import { RunView, TimelinePage } from '@interlock/api';
import { writeJson } from '@interlock/json';
import { childEnded, inheritance } from '@interlock/interpreter';
import { childPlan } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import {
  APPROVER,
  documents,
  Drive,
  drive,
  OPERATOR,
  person,
  REQUESTER,
  SECOND,
} from '../../interpreter/src/testing/drive';
import { redactEvent } from '@interlock/interpreter';
import { viewGoal, viewOutput, viewRun, viewTimeline } from '.';

const view = (d, caller) =>
  RunView.parse(JSON.parse(writeJson(viewRun({ ...d, planDigest: 'sha256:0' }, caller))));
const timeline = (d, caller, page = { after: 0, limit: 100 }) =>
  TimelinePage.parse(JSON.parse(writeJson(viewTimeline(d.plan, d.appliedEvents, caller, page))));
const allSeenBy = (d, caller) =>
  JSON.stringify([view(d, caller), timeline(d, caller), viewGoal(d.run, caller)]);

describe('a private stage', () => {
  const screened = () =>
    drive({
      tools: { screen: { effect: 'read' }, open: {} },
      stages: [
        { id: 'screen', tool: 'screen', private: true },
        { id: 'review', type: 'human_gate', private: true },
        { id: 'open', tool: 'open', side_effect: true, input: { list: 'outputs.screen.list' } },
      ],
    }).reply({ list: 'WATCHLIST' });

  it('shows its output, its comments and requests made from it to deciders only', () => {
    const d = screened();
    expect(allSeenBy(d, REQUESTER)).not.toContain('WATCHLIST');
    d.move(APPROVER, 'approve', undefined, { comment: 'NAMESAKE' }).reply().say();
    expect(allSeenBy(d, REQUESTER)).not.toMatch(/WATCHLIST|NAMESAKE/);
    expect(viewOutput(d.run, REQUESTER, 'screen')).toBeUndefined();
    for (const caller of [APPROVER, OPERATOR])
      expect(allSeenBy(d, caller)).toMatch(/WATCHLIST.*NAMESAKE/);
    expect(JSON.stringify(d.sent.at(-1).request)).not.toContain('WATCHLIST');
  });

  it('is not quoted by the failure of a branch on it', () => {
    const branch = { value: 'outputs.screen.list', cases: { none: 'end' } };
    const d = drive({
      tools: { screen: {} },
      stages: [{ id: 'screen', tool: 'screen', private: true, branch }],
    });
    d.reply({ list: 'WATCHLIST' });
    expect(allSeenBy(d, REQUESTER)).not.toContain('WATCHLIST');
    expect(view(d, OPERATOR).error.message).toContain('WATCHLIST');
  });
});

describe('a private output', () => {
  const screen = { id: 'screen', tool: 'screen', private: true };
  const input = { list: 'outputs.screen.list' };
  const INITIATOR = person(REQUESTER.sub, 'approver');
  const after = (stages, tools = {}, ...more) =>
    drive({ tools: { screen: {}, ...tools }, stages: [screen, ...stages] }, {}, ...more).reply({
      list: 'WATCHLIST',
    });

  it('makes private the child that it is given to, and what that child returns', () => {
    const states = { done: { terminal: true, result: 'goal.list' } };
    const start = { kind: 'agent', invoke: { route_id: 'child' } };
    const d = after(
      [{ id: 'go', tool: 'start', input }],
      { start },
      ...documents({ id: 'child', states }),
    );
    const { plan, run, call } = d;
    const child = new Drive(
      childPlan(plan, 'child'),
      call.request.body,
      inheritance(plan, run, call),
    );
    d.startChild().apply(childEnded(child.run, call.id, d.now));
    expect(d.prompt).not.toContain('WATCHLIST');
    for (const each of [d, child]) {
      expect(allSeenBy(each, REQUESTER)).not.toContain('WATCHLIST');
      expect(allSeenBy(each, OPERATOR)).toContain('WATCHLIST');
    }
  });

  it('is hidden from an initiator at a gate of their own, who cannot approve what is made from it', () => {
    const gate = { allow_initiator: true };
    const stages = [
      { id: 'confirm', type: 'human_gate', gate },
      { id: 'open', tool: 'open', input, side_effect: true, gate },
    ];
    const d = after(stages, { open: {} });
    expect(allSeenBy(d, INITIATOR)).not.toContain('WATCHLIST');
    d.move(INITIATOR, 'approve');
    expect(allSeenBy(d, INITIATOR)).not.toContain('WATCHLIST');
    expect([d.moves(INITIATOR), d.moves(APPROVER)]).toEqual([['reject'], ['approve', 'reject']]);
  });

  const form = { type: 'object', properties: { why: { type: 'string' } } };
  const gate = { form, approvals: 2 };
  const open = { id: 'open', tool: 'open', input };
  const fed = { ...input, why: 'outputs.open_approval.why' };

  it.each([
    ['an approval', [{ ...open, side_effect: true, gate }]],
    ['a gate before it', [{ id: 'review', type: 'human_gate', gate }, open]],
    [
      'an approval whose form makes it',
      [
        {
          ...open,
          input: fed,
          side_effect: true,
          gate: { ...gate, form: { ...form, required: ['why'] } },
        },
      ],
    ],
  ])('makes private the comments and the form on a request that reads it, at %s', (_, stages) => {
    const d = after([...stages, { id: 'tell', tool: 'open' }], { open: {} });
    d.move(APPROVER, 'approve', { why: 'ENTERED' }, { comment: 'FIRST' });
    expect(allSeenBy(d, REQUESTER)).not.toMatch(/ENTERED|FIRST/);
    d.move(SECOND, 'approve', undefined, { comment: 'SECOND' }).reply().reply().say();
    expect(d.run.status).toBe('completed');
    expect(allSeenBy(d, REQUESTER)).not.toMatch(/ENTERED|FIRST|SECOND/);
    expect(JSON.stringify(d.sent.slice(-2))).not.toContain('ENTERED');
    expect(allSeenBy(d, OPERATOR)).toMatch(/ENTERED.*FIRST.*SECOND/);
  });

  it('leaves public the comment and the form on a request that does not read it', () => {
    const stage = { id: 'open', tool: 'open', side_effect: true, gate: { form } };
    const d = after([stage], { open: {} });
    d.move(APPROVER, 'approve', { why: 'ENTERED' }, { comment: 'FIRST' }).reply();
    expect(allSeenBy(d, REQUESTER)).toMatch(/ENTERED.*FIRST/);
    expect(d.prompt).toContain('ENTERED');
  });

  it('hides the refusal of a request that was made from it, and no other request', () => {
    const d = after(
      [
        { id: 'log', tool: 'open' },
        { id: 'open', tool: 'open', input },
      ],
      { open: {} },
    ).reply();
    d.fail('refused', d.call, { detail: '{"bad":"WATCHLIST"}' });
    expect(allSeenBy(d, REQUESTER)).not.toContain('WATCHLIST');
    expect(timeline(d, REQUESTER).entries.flatMap(({ request }) => request?.step ?? [])).toEqual([
      'log',
    ]);
  });

  it('hides the transition that it chose, and a result that is made from it', () => {
    const go = (target, more = {}) => ({ target, actor: 'deterministic', ...more });
    const executor = { kind: 'tool', subject: 'screen' };
    const d = drive({
      tools: { screen: {} },
      states: {
        first: { transitions: { screen: go('judge', { executor, private: true }) } },
        judge: {
          transitions: {
            was_listed: go('done', { guard: 'has(outputs.screen.list)' }),
            other: go('done'),
          },
        },
        done: { terminal: true, result: 'outputs.screen.list' },
      },
    }).reply({ list: 'WATCHLIST' });
    expect(allSeenBy(d, REQUESTER)).not.toMatch(/was_listed|WATCHLIST/);
    expect(view(d, OPERATOR)).toMatchObject({
      result: 'WATCHLIST',
      chain: [{}, { transition: 'was_listed' }],
    });
  });
});

it('the path says why an expression failed, though the run went on', () => {
  const pay = { id: 'pay', tool: 'pay', input: { n: 'double(goal.amount)' }, on_failure: 'mend' };
  const d = drive(
    {
      route: { redact: ['goal.amount'] },
      tools: { pay: {} },
      stages: [pay, { id: 'mend', type: 'human_gate' }],
    },
    { amount: '1,250.00' },
  );
  const failure = {
    code: 'EXPRESSION_FAILED',
    message: expect.stringContaining('double(goal.amount)'),
  };
  expect(timeline(d, OPERATOR).path).toMatchObject([{ transition: 'pay', ok: false, failure }]);
  expect(allSeenBy(d, REQUESTER)).not.toContain('goal.amount');
});

it("a run's prompts and expressions are not for whoever started it", () => {
  const d = drive({
    stages: [
      { id: 'sort', llm_role: 'classify', prompt: 'THE PROMPT' },
      {
        id: 'limit',
        branch: { value: 'goal.amount > 4321', cases: { true: 'reject' }, default: 'end' },
      },
    ],
  }).say();
  expect(allSeenBy(d, REQUESTER)).not.toMatch(/THE PROMPT|4321/);
  expect(allSeenBy(d, OPERATOR)).toMatch(/4321.*THE PROMPT/);
});

it('a later decider sees the proposal, and the request that it makes', () => {
  const form = { type: 'object', properties: { amount: { type: 'number' } } };
  const d = drive({
    tools: { pay: { send: ['amount'], controls: { approval: true } } },
    stages: [
      { id: 'review', type: 'human_gate', gate: { form } },
      { id: 'pay', tool: 'pay', input: { amount: 'outputs.review.amount' } },
    ],
  }).move(APPROVER, 'approve', { amount: 40 });
  expect(view(d, SECOND).decision).toMatchObject({
    proposal: { move: 'approve', by: APPROVER.sub, arguments: { amount: 40 } },
    request: { body: { amount: 40 } },
    approvals_needed: 2,
    approved_by: [APPROVER.sub],
  });
});

it('a decision between two moves that take two people says who is for which', () => {
  const move = (target) => ({ target, actor: 'human', gate: { approvals: 2 } });
  const d = drive({ states: { open: { transitions: { yes: move('end'), no: move('reject') } } } });
  expect(view(d.move(APPROVER, 'yes').move(SECOND, 'no'), SECOND).decision).toMatchObject({
    moves: [{ move: 'yes' }],
    votes: [
      { move: 'yes', by: APPROVER.sub },
      { move: 'no', by: SECOND.sub },
    ],
  });
});

it('a timeline says why a step that made no call failed, although the run went on', () => {
  const d = drive(
    {
      tools: { pay: { send: ['amount'] } },
      stages: [
        { id: 'pay', tool: 'pay', input: { amount: 'double(goal.amount)' }, on_failure: 'repair' },
        { id: 'repair', type: 'human_gate' },
      ],
    },
    { amount: '1,250.00' },
  );
  expect(timeline(d, OPERATOR).path).toMatchObject([
    {
      ok: false,
      failure: { code: 'EXPRESSION_FAILED', message: expect.stringContaining('double(') },
    },
  ]);
});

describe('a redacted value', () => {
  const SECRETS = /4111 1111|4111%201111|1980-02-03|\\?"pep\\?":true/;
  const redacting = () =>
    drive(
      {
        route: { redact: ['goal.card.number'] },
        tools: {
          look: { effect: 'read', redact: ['born', 'pep'] },
          pay: { invoke: { service: 'bank', url: '/cards/{pan}' } },
        },
        stages: [
          { id: 'look', tool: 'look' },
          { id: 'pay', tool: 'pay', side_effect: true, input: { pan: 'goal.card.number' } },
        ],
      },
      { card: { number: '4111 1111', kind: 'debit' } },
    ).reply({ born: '1980-02-03', pep: true, active: true, echo: 'card 4111 1111 is fine' });

  it('reaches only the tool that names it, and the people who approve that request', () => {
    const d = redacting();
    expect(JSON.parse(d.sent[0].request.body).card).toEqual({ kind: 'debit' });
    expect(view(d, APPROVER).decision.request.body).toMatchObject({ pan: '4111 1111' });
    expect(allSeenBy(d, OPERATOR)).not.toMatch(SECRETS);
    expect(view(d, OPERATOR).outputs.look).toEqual({
      born: '[redacted]',
      pep: '[redacted]',
      active: true,
      echo: 'card [redacted] is fine',
    });
  });

  it.each([
    ['is escaped as Python writes it', '{"value":"Z\\u00fcrich 8001"}', 'rich'],
    ['is short', '{"value":123}', '123'],
    [
      'is very long, and echoed',
      JSON.stringify({ value: `${'x'.repeat(50_000)}END`, text: `saw ${'x'.repeat(50_000)}END` }),
      'END',
    ],
  ])('stays out of a prompt when it %s', (_, reply, trace) => {
    const d = drive({
      tools: { look: { redact: ['value'] } },
      stages: [{ id: 'look', tool: 'look' }],
    }).reply(reply);
    expect(d.prompt).toContain('[redacted]');
    expect(d.prompt).not.toContain(trace);
  });

  it('stays out of prompts, notes, history and exports', () => {
    const d = redacting()
      .move(APPROVER, 'approve', undefined, { comment: 'checked 4111 1111' })
      .reply();
    expect(d.prompt).not.toMatch(SECRETS);
    d.say();
    expect(allSeenBy(d, APPROVER)).not.toMatch(SECRETS);
    expect(JSON.stringify(d.events.map((event) => redactEvent(d.run, event)))).not.toMatch(SECRETS);
    expect(redactEvent(d.run, d.events.at(-1))).toBe(d.events.at(-1));
  });
});

it('a view shortens a large output and says where it is whole', () => {
  const text = 'é'.repeat(100_000);
  const d = drive({ tools: { a: {} }, stages: [{ id: 'a', tool: 'a' }] }).reply({ text });
  expect(view(d, REQUESTER).outputs.a).toMatchObject({
    $shortened: { bytes: 200_011, url: '/v1/runs/r/outputs/a' },
  });
  expect(JSON.parse(viewOutput(d.run, REQUESTER, 'a'))).toEqual({ text });
});

it('a long prompt can be had whole, and is still redacted', () => {
  const goal = { pin: 'pin-4821', text: 'x'.repeat(40_000) };
  const stages = [{ id: 'a', llm_role: 'synthesis' }];
  const d = drive({ route: { redact: ['goal.pin'] }, stages }, goal).say();
  const bodyIn = (page) =>
    viewTimeline(d.plan, d.appliedEvents, REQUESTER, page).entries[0].request.body;
  expect(bodyIn({ after: 1, limit: 1 })).toMatchObject({
    $shortened: { url: '/v1/runs/r/timeline/2' },
  });
  const whole = String(bodyIn({ after: 1, limit: 1, whole: true }));
  expect(whole).toContain(goal.text);
  expect(whole).not.toContain(goal.pin);
});

it('a timeline pages, and gives each call the request that it sent', () => {
  const d = drive({ tools: { a: {} }, stages: [{ id: 'a', tool: 'a' }] }, { n: 1 })
    .reply()
    .say();
  const page = timeline(d, REQUESTER, { after: 1, limit: 2 });
  expect(page.entries.map(({ seq, type }) => [seq, type])).toEqual([
    [2, 'call_sent'],
    [3, 'call_ended'],
  ]);
  expect(page.entries[0].request).toMatchObject({
    method: 'POST',
    url: '/a',
    body: { n: 1, notes: [] },
  });
  expect(
    timeline(d, REQUESTER, { after: Number(page.next_page_token), limit: 2 }).next_page_token,
  ).toBeUndefined();
});
