import { describe, expect, it } from 'vitest';
import { APPROVER, drive, OPERATOR, person, REQUESTER, SECOND } from './testing/drive';

const gated = (gate?) => ({
  tools: { pay: {} },
  stages: [{ id: 'pay', tool: 'pay', side_effect: true, gate }],
});

describe('an approval', () => {
  it('sends exactly the request that it showed, after enough distinct people', () => {
    const d = drive(gated({ approvals: 2 }), '{"amount":10.10}');
    const { id, requests } = d.run.wait;
    d.move(APPROVER, 'approve');
    expect(d.tryMove(APPROVER, 'approve').kind).toBe('unchanged');
    expect(d.run).toMatchObject({ status: 'waiting', calls: [], wait: { id } });
    expect(d.moves(APPROVER)).toEqual([]);
    expect(d.move(SECOND, 'approve').call.request).toEqual(requests[0].request);
  });

  it.each([
    [
      'a service that started the run',
      { ...REQUESTER, roles: ['approver'] },
      'approve',
      'ACTOR_MISMATCH',
    ],
    ['the initiator', person('requester', 'approver'), 'approve', 'FORBIDDEN'],
    ['an operator without the role', OPERATOR, 'approve', 'FORBIDDEN'],
    ['an excluded teller', person('teller-1', 'approver', 'auditor'), 'approve', 'FORBIDDEN'],
    ['a stranger', person('someone'), 'approve', 'NOT_FOUND'],
    ['a misspelt move', APPROVER, 'aprove', 'INVALID_MOVE'],
  ])('refuses %s', (_, by, move, code) => {
    expect(
      drive(gated({ exclude: 'goal.teller' }), { teller: 'teller-1' }).tryMove(by, move).code,
    ).toBe(code);
  });

  it('does not open when it cannot tell whom to exclude', () => {
    expect(drive(gated({ exclude: 'goal.teller' }), { teller: null }).run.error.code).toBe(
      'EXPRESSION_FAILED',
    );
  });

  it('refuses a move that is bound to another request', () => {
    expect(
      drive(gated()).tryMove(APPROVER, 'approve', undefined, { request: 'sha256:0' }).code,
    ).toBe('DECISION_CLOSED');
  });

  it('is never given by time, nor after its deadline while the timer is late', () => {
    const d = drive(gated({ timeout: '1h' }));
    expect(d.offer({ type: 'timer_fired' }).kind).toBe('unchanged');
    d.now += 3_600_000;
    expect(d.tryMove(APPROVER, 'approve').code).toBe('DECISION_CLOSED');
    expect(d.pass(0).run).toMatchObject({
      status: 'rejected',
      callLog: { size: 0 },
      rejection: { stage: 'pay' },
    });
  });

  it('takes cancelling away from the initiator once its write has left', () => {
    const d = drive(gated()).move(APPROVER, 'approve').send();
    expect(d.offer({ type: 'cancel_requested', by: REQUESTER }).code).toBe('FORBIDDEN');
  });

  it('stays open when its notice cannot be sent', () => {
    const d = drive({ ...gated({ notify: 'tell' }), tools: { pay: {}, tell: {} } });
    expect(d.body).toMatchObject({
      run_id: 'r',
      decision_id: d.run.wait.id,
      stage: 'pay',
      roles: ['approver'],
    });
    expect(d.fail('interrupted').run).toMatchObject({
      status: 'waiting',
      calls: [],
      wait: { reason: 'approval' },
    });
    expect(d.run.warnings).toHaveLength(1);
  });
});

describe('a human gate', () => {
  const form = { type: 'object', required: ['limit'], properties: { limit: { type: 'number' } } };
  const before = (pay, gate = {}) => ({
    tools: { pay: {} },
    stages: [
      { id: 'review', type: 'human_gate', gate },
      { id: 'pay', tool: 'pay', side_effect: true, ...pay },
    ],
  });

  it('shows the next request and stands as its approval', () => {
    const d = drive(before({}));
    expect(d.run.wait.requests[0].request.path).toBe('/pay');
    expect(d.move(APPROVER, 'approve').call.step).toBe('pay');
  });

  it('approves nothing that its form changes, nor a stage with its own gate', () => {
    const changed = drive(before({ input: { limit: 'outputs.review.limit' } }, { form }));
    expect(changed.tryMove(APPROVER, 'approve', { limit: 'x' }).code).toBe('INVALID_ARGUMENTS');
    expect(changed.move(APPROVER, 'approve', { limit: 5 }).run.wait.reason).toBe('approval');
    expect(
      drive(before({ gate: { approvals: 2 } })).move(APPROVER, 'approve').run.wait.reason,
    ).toBe('approval');
  });

  it('approves nothing that is reached by its rejection or timeout', () => {
    const spec = before({}, { on_reject: 'pay', timeout: '1h', on_timeout: 'pay' });
    expect(drive(spec).move(APPROVER, 'reject').run.wait.reason).toBe('approval');
    expect(drive(spec).pass(3_600_000).run.wait.reason).toBe('approval');
  });

  it('takes cancelling away from the initiator after the write that it showed', () => {
    const d = drive({
      ...before({ side_effect: false }),
      tools: { pay: { controls: { approval: true } } },
    });
    d.move(APPROVER, 'approve').reply();
    expect(d.offer({ type: 'cancel_requested', by: REQUESTER }).code).toBe('FORBIDDEN');
  });

  it('keeps a second visit open when the first decision is sent again', () => {
    const d = drive({
      stages: [{ id: 'review', type: 'human_gate', gate: { on_reject: 'review' } }],
    });
    const decision = d.run.wait.id;
    d.move(APPROVER, 'reject');
    expect(d.tryMove(APPROVER, 'reject', undefined, { decision }).kind).toBe('unchanged');
    expect(d.tryMove(SECOND, 'approve', undefined, { decision }).code).toBe('DECISION_CLOSED');
    expect(d.moves(APPROVER)).toEqual(['approve', 'reject']);
  });
});
