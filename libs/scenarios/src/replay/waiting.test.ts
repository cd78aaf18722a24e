import { expect, test } from 'vitest';
import {
  ANALYST,
  ANSWER,
  APPROVE,
  CREDITED,
  disputeFile,
  disputePlan,
  DONE,
  FILED,
  OK,
  PENDING,
  RULED,
  WITHDRAWN,
} from '../testing/dispute';
import { decideAgain } from '../history';
import { historyOfFile } from '../testing/payout';
import { writeScenario } from '../write-scenario';
import { replayRun } from './replay-run';

const plan = disputePlan();
const historyOf = (scenario) => historyOfFile(plan, disputeFile(scenario));

const RUNS = {
  paid: historyOf({
    replies: {
      ...CREDITED,
      'review.notify': OK,
      provisional: OK,
      settled: [PENDING, { ...PENDING }, { ...PENDING }, DONE],
    },
    moves: [
      ...[ANSWER, { wait: '3d' }, { action: 'claim', ...ANALYST }, APPROVE, { wait: '20d' }, RULED],
      ...[{ wait: '150s' }, { signal: 'paid', key: 'case-1' }, { wait: '1h' }],
    ],
  }),
  lapsed: historyOf({
    replies: { ...FILED, provisional: OK },
    moves: [ANSWER, APPROVE, { wait: '45d' }],
  }),
  withdrawn: historyOf({ moves: [ANSWER, APPROVE, { ...WITHDRAWN, at_once: true }] }),
  claimed: historyOf({ moves: [ANSWER, { action: 'claim', ...ANALYST }, { wait: '2h' }] }),
  // Only the late answer makes the deadline come before the reminder.
  slow: historyOf({
    replies: { provisional: OK },
    moves: [{ wait: '16d' }, ANSWER, { wait: '1d' }],
  }),
  scheduled: historyOf({
    schedule: 'nightly',
    barred: ['user-1'],
    moves: [{ ...ANSWER, by: 'operator-1', roles: ['operator'] }],
  }),
};

test.each(Object.keys(RUNS))(
  'the %s run is the same on its own plan, and gives a scenario that passes',
  (name) => {
    expect(replayRun(RUNS[name], disputePlan())).toEqual({ verdict: 'same' });
    expect(writeScenario(RUNS[name])).toMatch(/^route: dispute/);
  },
);

test('a scenario repeats a run whose calls took time and whose timers fired late', () => {
  let delay = 0;
  const events = RUNS.paid.events.map((event) => {
    delay += event.type === 'call_ended' || event.type === 'timer_fired' ? 50_000 : 0;
    return {
      ...event,
      at: event.at + delay,
      ...('arrivedAt' in event && { arrivedAt: event.at + delay }),
    };
  });
  expect([...decideAgain(plan, events)].at(-1).after.status).toBe('completed');
  const text = writeScenario({ plan, events });
  expect(text).toMatch(/^route: dispute/);
  expect(text).toContain('times: 3');
});

test.each([
  [
    'paid',
    'key: outputs.file.id',
    'key: goal.case',
    'other_request',
    'ruling',
    'would wait for ruled with another key',
  ],
  [
    'paid',
    'signal: ruled, key',
    'signal: paid, key',
    'other_path',
    'ruling',
    'would wait for paid, not ruled',
  ],
  [
    'paid',
    'timeout: 45d',
    'timeout: 19d',
    'other_path',
    'ruling',
    'would end as rejected at ruling, not wait at ruling (signal)',
  ],
  [
    'paid',
    'started_at, 10',
    'started_at, 9',
    'other_path',
    'provisional',
    'would call provisional for a deadline at a time when the run did not',
  ],
  [
    'paid',
    'started_at, 10',
    'started_at, 11',
    'other_path',
    'provisional',
    'would not call provisional for its deadline when the run did',
  ],
  [
    'paid',
    'credit, input: { amount: goal.amount',
    'credit, input: { amount: goal.amount / 2',
    'other_request',
    'provisional',
    'would send another amount',
  ],
  [
    'paid',
    'outputs.settled.done',
    "'!outputs.settled.done'",
    'other_path',
    'rest',
    'would wait at rest (timer), not go on polling at settled',
  ],
  [
    'paid',
    'after: 2d',
    'after: 4d',
    'other_path',
    'review',
    'would leave out a call of review.notify',
  ],
  [
    'claimed',
    'roles: [analyst]',
    'roles: [clerk]',
    'other_path',
    'review',
    'would refuse a claim (NOT_FOUND)',
  ],
  [
    'lapsed',
    'timeout: 45d',
    'timeout: 50d',
    'other_path',
    'ruling',
    'would wait at ruling (signal), not end as rejected at ruling',
  ],
  ['withdrawn', 'interrupt: [', '# [', 'other_path', 'file', 'would not take the signal withdrawn'],
])('the %s run differs when "%s" becomes "%s"', (name, from, to, verdict, step, message) =>
  expect(replayRun(RUNS[name], disputePlan([from, to]))).toEqual({ verdict, step, message }),
);

test.each([
  ['paid', 'timeout: 45d', 'timeout: 21d'],
  ['paid', 'every: 1m', 'every: 10s'],
  ['paid', 'remind: [', 'remind: [{ after: 1d, add_roles: [supervisor] }, '],
  ['lapsed', 'timeout: 45d', 'timeout: 40d'],
  ['withdrawn', 'started_at, 10', 'started_at, 1'],
])('the %s run is the same when "%s" becomes "%s"', (name, from, to) =>
  expect(replayRun(RUNS[name], disputePlan([from, to]))).toEqual({ verdict: 'same' }),
);
