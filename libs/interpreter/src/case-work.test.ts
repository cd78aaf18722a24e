import { describe, expect, it } from 'vitest';
import { whyNoMove } from '.';
import { APPROVER, compile, Drive, drive, OPERATOR, person, SECOND } from './testing/drive';
import { DAY, HOUR } from './testing/time';

const SUPERVISOR = person('supervisor-1', 'supervisor');
const tools = { pay: {}, nudge: { send: ['decision_id', 'roles'] } };
const spec = (gate) => ({
  tools,
  result: 'outputs',
  stages: [
    { id: 'review', type: 'human_gate', gate: { approvals: 2, ...gate } },
    { id: 'pay', tool: 'pay', side_effect: true },
  ],
});
const gated = (gate = {}) => drive(spec(gate));
const send = (d, type, by) => d.offer({ type, by, decision: d.run.wait.id });

it('a reminder notifies, adds its roles and keeps the votes', () => {
  const remind = [{ after: '2d', notify: 'nudge', add_roles: ['supervisor'] }];
  const d = gated({ remind }).move(APPROVER, 'approve');
  expect(d.moves(SUPERVISOR)).toEqual([]);
  expect(d.pass(2 * DAY).body).toEqual({
    decision_id: d.run.wait.id,
    roles: ['approver', 'supervisor'],
  });
  expect(d.reply().move(SUPERVISOR, 'approve').call.step).toBe('pay');
});

it('an extra move is no approval, even if it leads to the call', () => {
  const d = gated({ moves: { push: { next: 'pay' } } }).move(APPROVER, 'push');
  expect(d.run).toMatchObject({ calls: [], wait: { reason: 'approval', votes: [] } });
});

it('a loop through a deadline that has passed ends at max_steps', () => {
  const d = gated({ deadline: 'run.started_at', on_timeout: 'review' });
  while (d.run.wait) d.pass(0);
  expect(d.run.error.code).toBe('MAX_STEPS');
});

it('whoever applied its schedule cannot approve a run', () => {
  const d = new Drive(compile(spec({})), {}, { barred: [APPROVER.sub], unattended: true });
  expect(whyNoMove(d.run, APPROVER).message).toContain('its schedule');
  expect(whyNoMove(d.run, SECOND)).toBeUndefined();
});

it('a repeated vote with a new comment is refused, and any other repeat changes nothing', () => {
  const d = gated().move(APPROVER, 'approve', undefined, { comment: 'fine' });
  const again = (comment) => d.tryMove(APPROVER, 'approve', undefined, { comment }).kind;
  expect([undefined, 'fine', 'not sure'].map(again)).toEqual(['unchanged', 'unchanged', 'refused']);
});

describe('a claim', () => {
  const claimed = () => {
    const d = gated();
    send(d, 'claimed', APPROVER);
    return d;
  };

  it('keeps others from moving, claiming and releasing', () => {
    const d = claimed();
    const tries = [
      d.tryMove(SECOND, 'reject'),
      send(d, 'claimed', SECOND),
      send(d, 'released', SECOND),
    ];
    expect(tries.map(({ code }) => code)).toEqual(['CLAIMED', 'CLAIMED', 'CLAIMED']);
  });

  it.each([
    ['a vote', (d) => d.move(APPROVER, 'approve')],
    ['a release', (d) => send(d, 'released', APPROVER)],
    ["an operator's release", (d) => send(d, 'released', OPERATOR)],
    ['an hour', (d) => d.pass(HOUR)],
  ])('ends with %s', (_, end) => {
    const d = claimed();
    end(d);
    expect(d.moves(SECOND)).toEqual(['approve', 'reject']);
    expect(d.run.wait.timers).toEqual([]);
  });

  it('is only for someone who has a move', () => {
    expect(send(gated(), 'claimed', OPERATOR).code).toBe('FORBIDDEN');
    expect(send(gated(), 'claimed', SUPERVISOR).code).toBe('NOT_FOUND');
  });
});

it('someone who approves a resend under a gate is excluded as its first approver is', () => {
  const stages = [
    { id: 'manager', type: 'human_gate' },
    { id: 'pay', tool: 'pay', side_effect: true, on_failure: 'escalate' },
    { id: 'finance', type: 'human_gate', gate: { exclude: 'decisions.manager.by' } },
  ];
  const d = drive({ tools, stages }).move(APPROVER, 'approve').fail('refused');
  d.move(OPERATOR, 'retry').move(SECOND, 'approve').reply();
  expect([APPROVER, SECOND, person('third', 'approver')].map((by) => d.moves(by).length)).toEqual([
    0, 0, 2,
  ]);
});
