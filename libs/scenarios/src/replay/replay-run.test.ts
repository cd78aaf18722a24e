import { expect, test } from 'vitest';
import {
  APPROVE,
  CONFIRM,
  type Edit,
  historyOf,
  PAID,
  payoutPlan,
  scored,
  WITH_CHILD,
  WITH_LOOP,
} from '../testing/payout';
import { replayRun } from './replay-run';

const plan = payoutPlan();
const unreviewed = historyOf(plan, [...scored(60), ...PAID]);
const reviewed = historyOf(plan, [...scored(90), ...PAID, `moves: [{ wait: 1d }, ${APPROVE}]`]);
const lapsed = historyOf(plan, [...scored(90), 'moves: [{ wait: 2d }]']);
const cancelled = historyOf(plan, [...scored(90), 'moves: [{ action: cancel }]']);
const retried = historyOf(plan, [
  'replies:',
  '  score: [{ fail: no_reply }, { body: { points: 1 } }]',
  ...PAID,
]);

test('every kind of run is the same on an unchanged definition', () => {
  for (const history of [unreviewed, reviewed, lapsed, cancelled, retried]) {
    expect(replayRun(history, payoutPlan())).toEqual({ verdict: 'same' });
  }
});

test('a lower threshold diverts only the runs between the two', () => {
  const stricter = payoutPlan(['> 70', '> 50']);
  expect(replayRun(unreviewed, stricter)).toEqual({
    verdict: 'other_path',
    step: 'review',
    message: 'would wait at review (gate), not call pay',
  });
  expect([reviewed, retried].map((past) => replayRun(past, stricter).verdict)).toEqual([
    'same',
    'same',
  ]);
});

test.each<[string, typeof reviewed, Edit, string, string, string]>([
  ['a skipped review', reviewed, ['> 70', '> 95'], 'other_path', 'pay', 'would call pay, not wait'],
  [
    'another role',
    reviewed,
    ['[reviewer]', '[manager]'],
    'other_path',
    'review',
    'refuse the move',
  ],
  ['a shorter timeout', reviewed, ['2d', '1h'], 'other_path', 'review', 'end as rejected'],
  ['a longer timeout', lapsed, ['2d', '3d'], 'other_path', 'review', 'would wait at review'],
  [
    'fewer attempts',
    retried,
    ['url: /score }', 'url: /score }\nretry: { attempts: 1 }'],
    'other_path',
    'score',
    'would end as failed',
  ],
  [
    'a second approver',
    reviewed,
    ['timeout: 2d', 'timeout: 2d, approvals: 2'],
    'unrecorded_answer',
    'review',
    'another approval',
  ],
  [
    'a new stage',
    unreviewed,
    [CONFIRM, `  - { id: log, tool: audit }\n${CONFIRM}`],
    'unrecorded_answer',
    'log',
    'an answer from log',
  ],
  [
    'labels that the answer does not fit',
    unreviewed,
    ['llm_role: synthesis, prompt: Confirm', 'llm_role: classify, labels: [a, b], prompt: Confirm'],
    'unrecorded_answer',
    'confirm',
    'an answer from confirm',
  ],
  [
    'another amount',
    reviewed,
    ['goal.amount', 'goal.amount * 2'],
    'other_request',
    'pay',
    'another amount',
  ],
  ['another URL', unreviewed, ['url: /pay', 'url: /v2/pay'], 'other_request', 'pay', 'elsewhere'],
])('%s is found where it first matters', (_, history, edit, verdict, step, words) => {
  const found = replayRun(history, payoutPlan(edit));
  expect(found).toMatchObject({ verdict, step, message: expect.stringContaining(words) });
  expect(found.message).not.toMatch(/10\.1|20\.2|Paid/);
});

test('a goal that the candidate refuses is another path', () => {
  const strict = payoutPlan(['route: payout', 'route: payout\ngoal_schema: { required: [iban] }']);
  expect(replayRun(unreviewed, strict).message).toBe('would refuse the goal (INVALID_GOAL)');
});

test('a changed prompt makes the recorded answer doubtful', () => {
  const reworded = payoutPlan(['Confirm the payout.', 'Be brief.']);
  expect(replayRun(unreviewed, reworded)).toEqual({ verdict: 'same', doubtful: ['confirm'] });
});

test("a changed child route makes the child's recorded result doubtful", () => {
  const lines = [...scored(1), ...PAID, '  welcome: { child: completed }'];
  const history = historyOf(payoutPlan(WITH_CHILD), lines);
  expect(replayRun(history, payoutPlan(WITH_CHILD))).toEqual({ verdict: 'same' });
  const reworded = payoutPlan(WITH_CHILD, ['Say hello.', 'Say hi.']);
  expect(replayRun(history, reworded).doubtful).toEqual(['welcome']);
});

test("a loop's pace changes nothing, and a further item needs an answer", () => {
  const lines = [...scored(1), ...PAID, '  audit: { body: {}, times: 3 }'];
  const history = historyOf(payoutPlan(WITH_LOOP), lines);
  const verdictWith = (edit: Edit) => replayRun(history, payoutPlan(WITH_LOOP, edit)).verdict;
  expect(verdictWith(['concurrency: 1', 'concurrency: 3'])).toBe('same');
  expect(verdictWith(['2, 3]', '2, 3, 4]'])).toBe('unrecorded_answer');
});
