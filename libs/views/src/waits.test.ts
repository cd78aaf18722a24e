import { expect, it } from 'vitest';
import { redactEvent } from '@interlock/interpreter';
import { APPROVER, drive, OPERATOR, REQUESTER, SECOND } from '../../interpreter/src/testing/drive';
import { DAY, signalDocument } from '../../interpreter/src/testing/time';
import { viewRun, viewTimeline } from '.';

const view = (d, caller) => viewRun({ plan: d.plan, planDigest: '', run: d.run }, caller);
const timeline = (d, caller) =>
  viewTimeline(d.plan, d.appliedEvents, caller, { after: 0, limit: 99 });
const ruling = (key) => ({ id: 'ruling', wait: { signal: 'ruled', key, timeout: '2d' } });
const run = (spec, goal = {}) => drive({ result: '1', ...spec }, goal, signalDocument('ruled'));

it('a wait says what it waits for and until when, and the timeline what each timer was', () => {
  const d = run({ stages: [{ id: 'rest', wait: { for: '1d' } }, ruling('"case-7"')] });
  expect(view(d, REQUESTER).decision).toMatchObject({
    reason: 'timer',
    moves: [],
    wake_at: '1970-01-02T00:00:01.000Z',
  });
  expect(view(d.pass(DAY), REQUESTER).decision).toMatchObject({
    signals: [{ signal: 'ruled', key: 'case-7' }],
    deadline: '1970-01-04T00:00:01.000Z',
  });
  expect(timeline(d.signal('ruled', 'case-7'), REQUESTER).entries.slice(1)).toMatchObject([
    { type: 'timer_fired', step: 'rest', purpose: 'timer' },
    { type: 'signal_received', signal: 'ruled', by: 'network' },
  ]);
});

it("a private key and a private stage's signal are hidden from the initiator", () => {
  const secret = { id: 'secret', set: { key: '"hush" + "-key"' }, private: true };
  const d = run({ stages: [secret, { ...ruling('outputs.secret.key'), private: true }] });
  const seen = (caller) => JSON.stringify([view(d, caller), timeline(d, caller)]);
  expect(seen(REQUESTER)).not.toContain('hush');
  expect(seen(OPERATOR)).toContain('hush-key');
  d.signal('ruled', 'hush-key', { verdict: 'hush-data' });
  expect(seen(REQUESTER)).not.toContain('hush');
  expect(seen(OPERATOR)).toContain('hush-data');
});

it("a redacted key, and a redacted field of a signal's data, are masked in views and exports", () => {
  const route = { redact: ['goal.pan', 'outputs.ruling.iban'] };
  const d = run({ route, stages: [ruling('goal.pan')] }, { pan: '4111111111111111' });
  const waiting = view(d, OPERATOR);
  d.signal('ruled', '4111111111111111', { iban: 'DE0212030000' });
  const exported = d.events.map((event) => redactEvent(d.run, event));
  expect(JSON.stringify([waiting, timeline(d, OPERATOR), exported])).not.toMatch(/4111|DE02/);
});

it('a decision says who has claimed it, and why a caller has no move', () => {
  const d = drive({ result: '1', stages: [{ id: 'review', type: 'human_gate' }] });
  d.apply({ type: 'claimed', by: APPROVER, decision: d.run.wait.id });
  expect(view(d, APPROVER).decision.no_move_reason).toBeUndefined();
  expect(view(d, SECOND).decision).toMatchObject({
    moves: [],
    claim: { by: APPROVER.sub, until: '1970-01-01T01:00:01.000Z' },
    no_move_reason: `${APPROVER.sub} has claimed this decision`,
  });
});

it('a private time is hidden from the initiator, and a private question goes to the operators', () => {
  const stages = [
    { id: 'secret', set: { at: '"1999-01-01T00:00:00Z"' }, private: true },
    { id: 'rest', wait: { until: 'outputs.secret.at' } },
    { id: 'more', ask: { question: 'outputs.secret.at' } },
  ];
  const d = run({ stages });
  for (const each of [() => d, () => d.pass(30 * 365 * DAY)]) {
    expect(JSON.stringify(view(each(), REQUESTER))).not.toContain('1999-01-01');
    expect(JSON.stringify(view(d, OPERATOR).decision)).toContain('1999-01-01');
  }
  expect(d.moves(OPERATOR)).toEqual(['answer', 'abandon']);
});
