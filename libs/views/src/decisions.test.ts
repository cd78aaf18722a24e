import { requestDigest } from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import { describe, expect, it } from 'vitest';
import {
  APPROVER,
  drive,
  OPERATOR,
  person,
  REQUESTER,
  SECOND,
} from '../../interpreter/src/testing/drive';
import { viewDecisionOutcome, viewRequests, viewRun, viewSummary } from '.';

const plain = (view) => JSON.parse(writeJson(view));
const planned = (d) => ({ plan: d.plan, planDigest: '', run: d.run });
const decisionFor = (d, caller) => plain(viewRun(planned(d), caller).decision);
const rowFor = (d, caller) => plain(viewSummary(planned(d), caller).decision);
const page = (d, caller, query = {}) =>
  plain(
    viewRequests(d.plan.workflow, d.run, caller, {
      decisionId: d.run.wait.id,
      after: 0,
      limit: 100,
      ...query,
    }),
  );
const THIRD = person('approver-c', 'approver');
const FORM = { type: 'object', required: ['n'], properties: { n: { type: 'integer' } } };

describe("a decision's requests", () => {
  const payroll = (rows, { memo = '', stage = {}, tool = {} } = {}) =>
    drive(
      {
        result: '1',
        stages: [
          {
            id: 'pay',
            tool: 'pay',
            side_effect: true,
            for_each: 'goal.rows',
            max_items: 1000,
            input: { row: 'item', memo: 'goal.memo' },
            ...stage,
          },
        ],
        tools: { pay: { send: ['row', 'memo'], ...tool } },
      },
      { rows: Array.from({ length: rows }, (_, row) => row), memo },
    );

  function readAll(d, caller) {
    const { requests, next_page_token: first } = decisionFor(d, caller);
    for (let token = first; token;) {
      const next = page(d, caller, { token });
      requests.push(...next.requests);
      token = next.next_page_token;
    }
    return requests;
  }

  it('stay in the run and in its row while they are few and small', () => {
    for (const shown of [decisionFor(payroll(3), APPROVER), rowFor(payroll(3), APPROVER)]) {
      expect(shown.requests.map(({ body }) => body.row)).toEqual([0, 1, 2]);
      expect(shown).not.toHaveProperty('request_count');
      expect(shown).not.toHaveProperty('next_page_token');
    }
  });

  it('are paged with a count, each once and in order, under the digest of them all', () => {
    const d = payroll(250);
    const digest = requestDigest(d.run.wait.requests);
    expect(decisionFor(d, APPROVER)).toMatchObject({ request_count: 250, request_digest: digest });
    expect(decisionFor(d, APPROVER).requests).toHaveLength(100);
    expect(readAll(d, APPROVER).map(({ body }) => body.row)).toEqual([...Array(250).keys()]);
    expect(page(d, APPROVER, { after: 249 })).toMatchObject({
      requests: [{ body: { row: 249 } }],
      request_digest: digest,
    });
    expect(page(d, APPROVER, { after: 250 })).toMatchObject({ requests: [], request_count: 250 });
  });

  it('are whole for an approver however large, in small views and in no row', () => {
    const memo = 'm'.repeat(70_000);
    const d = payroll(40, { memo });
    expect(writeJson(decisionFor(d, APPROVER)).length).toBeLessThan(300_000);
    expect(writeJson(rowFor(d, APPROVER)).length).toBeLessThan(1000);
    expect(rowFor(d, APPROVER).request_count).toBe(40);
    expect(readAll(d, APPROVER).filter(({ body }) => body.memo === memo)).toHaveLength(40);
    expect(decisionFor(d, APPROVER).requests[0]).not.toHaveProperty('shortened');
    expect(decisionFor(d, OPERATOR).requests[0].shortened).toBe(true);
    const huge = payroll(2, { memo: 'm'.repeat(1_100_000) });
    expect(readAll(huge, APPROVER).map(({ body }) => body.memo.length)).toEqual([1.1e6, 1.1e6]);
  });

  it('keep their masks on every page, and are not even counted for one who may not see them', () => {
    const masked = payroll(150, { memo: 'hush-hush', tool: { redact: ['memo'] } });
    expect(page(masked, OPERATOR, { after: 120 }).requests[0].body.memo).toBe('[redacted]');
    expect(page(masked, APPROVER, { after: 120 }).requests[0].body.memo).toBe('hush-hush');
    const hidden = payroll(150, { stage: { private: true } });
    expect(page(hidden, REQUESTER)).toEqual({ requests: [], request_count: 0 });
    expect(decisionFor(hidden, REQUESTER)).not.toHaveProperty('request_count');
  });

  it('give no page for a token of other requests, or for another decision', () => {
    const token = decisionFor(payroll(150, { memo: 'other' }), APPROVER).next_page_token;
    expect(page(payroll(150), APPROVER, { token })).toBe('changed');
    expect(page(payroll(150), APPROVER, { decisionId: 'earlier' })).toBe('closed');
  });
});

describe('what became of a decision', () => {
  function gated(gate = {}, route = {}) {
    const review = { id: 'review', type: 'human_gate', gate: { approvals: 2, ...gate } };
    const d = drive({ result: '1', route, stages: [review, { id: 'last', type: 'human_gate' }] });
    const { id } = d.run.wait;
    return { d, outcome: (caller) => plain(viewDecisionOutcome(d.appliedEvents, caller, id)) };
  }

  it('has the vote and comment of the caller alone, while it is open and once it is decided', () => {
    const { d, outcome } = gated();
    d.move(APPROVER, 'approve', undefined, { comment: 'Checked.' });
    expect(outcome(APPROVER)).toMatchObject({
      status: 'open',
      your_vote: { move: 'approve', standing: 'counted', comment: 'Checked.' },
    });
    expect(outcome(SECOND)).not.toHaveProperty('your_vote');
    d.move(SECOND, 'approve');
    expect(outcome(APPROVER).your_vote.standing).toBe('decided');
    expect(outcome(THIRD)).toEqual({
      decision_id: expect.any(String),
      step: 'review',
      status: 'closed',
      closing: {
        how: 'decided',
        move: 'approve',
        by: [APPROVER.sub, SECOND.sub],
        at: expect.any(String),
        voided: [],
      },
    });
  });

  it.each([
    ['timed_out', { timeout: '1h' }, {}, { type: 'timer_fired' }, []],
    ['run_timed_out', {}, { limits: { timeout: '1h' } }, { type: 'timer_fired' }, []],
    ['cancelled', {}, {}, { type: 'cancel_requested', by: OPERATOR }, [OPERATOR.sub]],
  ])('is %s after one approval, which is then void', (how, gate, route, event, by) => {
    const { d, outcome } = gated(gate, route);
    d.move(APPROVER, 'approve');
    d.now += 7_200_000;
    d.apply(event);
    expect(outcome(SECOND).closing).toMatchObject({ how, by, voided: [APPROVER.sub] });
    expect(outcome(APPROVER).your_vote.standing).toBe('void');
  });

  it('names only the one who rejected, and voids the approval before', () => {
    const { d, outcome } = gated();
    d.move(APPROVER, 'approve').move(SECOND, 'reject');
    expect(outcome(APPROVER)).toMatchObject({
      closing: { how: 'decided', move: 'reject', by: [SECOND.sub] },
      your_vote: { move: 'approve', standing: 'void' },
    });
  });

  it("is replaced by other values, which carries their proposer's vote and no other", () => {
    const { d, outcome } = gated({ form: FORM });
    d.move(APPROVER, 'approve', { n: 1 }).move(SECOND, 'approve', { n: 2 });
    expect(outcome(APPROVER).closing).toMatchObject({ how: 'replaced', by: [SECOND.sub] });
    expect(outcome(APPROVER).your_vote.standing).toBe('void');
    expect(outcome(SECOND).your_vote.standing).toBe('carried');
  });

  it('is decided by all who voted for a proposal, with its arguments or with none', () => {
    const { d, outcome } = gated({ form: FORM });
    d.move(APPROVER, 'approve', { n: 1 }).move(SECOND, 'approve');
    expect(outcome(APPROVER).closing).toMatchObject({ by: [APPROVER.sub, SECOND.sub] });
  });

  it('is unknown for an id that the run never had', () => {
    expect(viewDecisionOutcome(gated().d.appliedEvents, APPROVER, 'other')).toBeUndefined();
  });
});

describe('a person', () => {
  const gate = { id: 'review', type: 'human_gate' };

  it('is told every reason why a move is not theirs', () => {
    const d = drive({ result: '1', stages: [gate] });
    d.apply({ type: 'claimed', by: APPROVER, decision: d.run.wait.id });
    expect(decisionFor(d, { ...REQUESTER, human: true }).unavailable_moves[0]).toEqual({
      move: 'approve',
      reasons: [
        'someone else must decide, because you started the run',
        'the move approve needs the role approver',
        'approver-a has claimed this decision',
      ],
    });
  });

  it('may claim an open decision, and release one that is theirs, as an operator may any', () => {
    const d = drive({ result: '1', stages: [gate] });
    const actions = () => [APPROVER, SECOND, OPERATOR].map((who) => decisionFor(d, who).actions);
    expect(actions()).toEqual([['claim'], ['claim'], undefined]);
    d.apply({ type: 'claimed', by: APPROVER, decision: d.run.wait.id });
    expect(actions()).toEqual([['release'], undefined, ['release']]);
  });

  it('is told that the other compensations are still sent after “Leave it as it is”', () => {
    const paying = (id) => ({ id, tool: 'pay', compensate: { tool: 'refund' } });
    const d = drive({
      result: '1',
      stages: [paying('first'), paying('second'), gate],
      tools: { pay: {}, refund: {} },
    });
    d.reply().reply();
    expect(decisionFor(d, APPROVER).warnings).toEqual({
      reject: 'The run ends as rejected. First, what these steps did is undone: second, first.',
    });
    const refuse = () => d.fail('refused');
    d.move(APPROVER, 'reject');
    refuse();
    expect(decisionFor(d, OPERATOR).warnings.abandon).toBe(
      'This write of second stands, and is not undone. 1 other compensation is still sent (first), and then the run ends as rejected.',
    );
    d.move(OPERATOR, 'abandon');
    expect(d.call).toMatchObject({ step: 'first', purpose: 'compensate' });
    refuse();
    expect(decisionFor(d, OPERATOR).warnings.abandon).toContain('No other compensation is left');
  });

  it('is told which other compensations are held after a restore, and what ends the hold', () => {
    const paying = (id) => ({ id, tool: 'pay', compensate: { tool: 'refund' } });
    const d = drive({
      result: '1',
      stages: [paying('first'), paying('second'), gate],
      tools: { pay: {}, refund: {} },
    });
    d.reply().reply().apply({ type: 'restored', foundAt: 1, cause: 'copy' });
    d.move(APPROVER, 'reject').send();
    const during = decisionFor(d, OPERATOR).warnings;
    expect(during.abandon).toContain('1 other compensation is held for an operator too (first)');
    expect(during.retry).not.toContain('ends');
    d.apply({ type: 'hold_lifted', liftedBy: OPERATOR.sub });
    expect(decisionFor(d, OPERATOR).warnings.retry).toContain("ends the run's hold");
  });

  it('is told of the files in a shortened goal and in outputs, unless private or masked', () => {
    const file = (name) => `data:image/png;name=${name};base64,${'A'.repeat(40_000)}`;
    const d = drive(
      {
        result: '1',
        route: { redact: ['goal.passport'] },
        stages: [{ id: 'look', tool: 'look', private: true }, gate],
        tools: { look: { effect: 'read', send: [] } },
      },
      { lines: [{ receipt: file('r.png') }], passport: file('p.png') },
    );
    d.reply({ scan: file('s.png') });
    const receipt = { path: ['goal', 'lines', '0', 'receipt'], name: 'r.png', size: 30_000 };
    expect(decisionFor(d, APPROVER).files).toMatchObject([
      receipt,
      { path: ['outputs', 'look', 'scan'], type: 'image/png' },
    ]);
    expect(decisionFor(d, { ...REQUESTER, human: true }).files).toMatchObject([receipt]);
  });
});
