import { expect, test } from 'vitest';
import { seeded } from './chance';
import { schedule } from './faults';
import { PROMISES } from './promises';

const [STUCK, TWICE, UNAPPROVED, REPEATED, MISMATCH] = Object.keys(PROMISES);

function soundRefund(): any {
  const body = { job: 1, amount: 2 };
  const call = { call: 1, step: 'refund', purpose: 'task', kind: 'http', idempotency_key: 'k' };
  const entries = [
    { seq: 1, type: 'started' },
    { seq: 2, type: 'moved', move: 'approve' },
    { seq: 3, type: 'call_sent', ...call, request: { url: '/refund', body } },
    { seq: 4, type: 'call_ended', ...call, ok: true, data: { receipt: 7 } },
  ];
  return {
    job: { id: 1, route: 'refund', runId: 'r', status: 'completed', approval: { at: 1, body } },
    ledger: [{ receipt: 7, path: '/refund', key: 'k', body, at: 2, applied: true }],
    history: { entries, damage: [] },
  };
}

test.each<[string, (evidence: any) => unknown, string[]]>([
  ['nothing is wrong', () => {}, []],
  ['the run never ends', ({ job }) => delete job.status, [STUCK]],
  ['the ledger paid twice', ({ ledger }) => ledger.push(ledger[0]), [TWICE, MISMATCH]],
  ['the ledger paid first', ({ job }) => (job.approval.at = 3), [UNAPPROVED]],
  ['another sum was approved', ({ job }) => (job.approval.body = {}), [UNAPPROVED]],
  ['a step is sent again', ({ history }) => history.entries.push(history.entries[2]), [REPEATED]],
  ['the ledger never paid', ({ ledger }) => ledger.pop(), [MISMATCH]],
  ['the recorded reply is another', ({ ledger }) => (ledger[0].receipt = 8), [MISMATCH]],
  ['the export is damaged', ({ history }) => history.damage.push('line 3'), [MISMATCH]],
])('the check names the promises broken when %s', (_, spoil, broken) => {
  const evidence = soundRefund();
  spoil(evidence);
  expect(Object.keys(PROMISES).filter((name) => [...PROMISES[name](evidence)].length)).toEqual(
    broken,
  );
});

test('a seed fixes the schedule, and even the short one strikes every kind of process', () => {
  expect(schedule(100, seeded(1))).toEqual(schedule(100, seeded(1)));
  expect(schedule(100, seeded(1))).not.toEqual(schedule(100, seeded(2)));
  expect(new Set(schedule(8, seeded(1)).map(({ target }) => target)).size).toBe(5);
});
