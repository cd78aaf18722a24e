import { expect, it } from 'vitest';
import { effectsOf, nextTimer } from '..';
import { APPROVER, drive } from '../testing/drive';

const HOUR = 3_600_000;

const gated = (gateTimeout, runTimeout) =>
  drive({
    route: { limits: { timeout: runTimeout } },
    tools: { pay: {} },
    stages: [
      { id: 'review', type: 'human_gate', gate: { timeout: gateTimeout, on_timeout: 'reject' } },
      { id: 'pay', tool: 'pay' },
    ],
  });

it.each([
  ['1h', '2h', 'wait_timeout', 'rejected'],
  ['2h', '1h', 'run_timeout', 'failed'],
])('with a gate of %s and a run of %s, %s fires, however late', (gate, run, timer, status) => {
  const d = gated(gate, run);
  expect(effectsOf(d.run)).toEqual([{ kind: 'wake', at: d.now + HOUR, timer }]);
  expect(d.offer({ type: 'timer_fired', at: d.now + HOUR - 1 }).kind).toBe('unchanged');
  expect(gated(gate, run).pass(HOUR).run.status).toBe(status);
  expect(d.pass(3 * HOUR).chain.includes('review!')).toBe(timer === 'wait_timeout');
  expect(nextTimer(d.run)).toBeUndefined();
});

it("a wait's timer ends with the wait, and the run's goes on", () => {
  const d = gated('1h', '2h').move(APPROVER, 'approve');
  expect(nextTimer(d.run)).toEqual({ name: 'run_timeout', at: d.now + 2 * HOUR });
});

it('a parked run has no timer until it is released', () => {
  const d = gated('1h', '2h').apply({ type: 'parked', failure: { code: 'X', message: '' } });
  expect(nextTimer(d.run)).toBeUndefined();
  d.move({ ...APPROVER, roles: ['operator'] }, 'retry');
  expect(nextTimer(d.run).name).toBe('wait_timeout');
});
