import { writeJson } from '@interlock/json';
import { expect, test } from 'vitest';
import { testScenarios } from './test-scenarios';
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
} from './testing/dispute';
import { historyOfFile } from './testing/payout';

const plan = disputePlan();
const schedules = new Map([
  [
    'nightly',
    {
      route: 'dispute',
      goalAt: (at) => writeJson({ case: 'c', amount: new Date(at).getUTCDate() }),
    },
  ],
  ['other', { route: 'payout', goalAt: () => writeJson({}) }],
]);
const report = (scenario, tested = plan) =>
  testScenarios([disputeFile(scenario)], new Map([['dispute', tested]]), schedules);

function problemsOf(scenario, tested = plan): string[] {
  const { problems, results } = report(scenario, tested);
  return [...problems, ...results.flatMap((result) => result.problems)].map(
    ({ code, message }) => `${code} ${message}`,
  );
}

const POLLING = [ANSWER, APPROVE, RULED];
const waiting = (more) => ({ status: 'waiting', ...more });
const SECOND = { by: 'analyst-2', roles: ['analyst'] };
const SUPERVISOR = { move: 'approve', by: 'supervisor-1', roles: ['supervisor'] };

test.each(
  Object.entries({
    'a question shows its text and its deadline': {
      expect: waiting({
        reason: 'question',
        question: 'Was it 10?',
        deadline: '2027-02-07T10:00:00-05:00',
      }),
    },
    'a signal that comes before its wait is kept, and the oldest is taken': {
      replies: { ...CREDITED, settled: DONE },
      moves: [
        RULED,
        { ...RULED, data: { amount: 9 }, taken: false },
        ANSWER,
        APPROVE,
        { wait: '1h' },
      ],
      expect: {
        status: 'completed',
        result: 8,
        requests: { credit: { body: { amount: 8 } }, provisional: [] },
      },
    },
    'a signal at the very time of the timeout is too late': {
      replies: { ...FILED, provisional: OK },
      moves: [ANSWER, APPROVE, { wait: '45d' }, { ...RULED, taken: false, at_once: true }],
      expect: {
        status: 'rejected',
        path: ['details (answer)', 'review (approve)', 'file', 'provisional', 'ruling (timeout)'],
      },
    },
    'an interrupt at once beats the approved call': {
      moves: [ANSWER, APPROVE, { ...WITHDRAWN, at_once: true }],
      expect: {
        status: 'rejected',
        path: ['details (answer)', 'review (approve)', 'review (interrupt)'],
      },
    },
    'an interrupt after the approved call is not taken': {
      replies: FILED,
      moves: [ANSWER, APPROVE, { ...WITHDRAWN, taken: false }],
      expect: waiting({ reason: 'signal' }),
    },
    'a deadline makes no call before its time': {
      moves: [{ until: '2027-01-25T14:59:59Z' }],
      expect: waiting({ requests: { provisional: [] } }),
    },
    'a deadline makes its call on time, and an operator hears of its failure': {
      replies: { provisional: { fail: 'refused', status: 409 } },
      moves: [{ until: '2027-01-25T15:00:00Z' }],
      expect: waiting({ failure: 'HTTP_409', requests: { provisional: { body: { amount: 10 } } } }),
    },
    'a reminder notifies, and adds its roles': {
      replies: { ...FILED, 'review.notify': OK },
      moves: [ANSWER, { ...SUPERVISOR, refused: 'NOT_FOUND' }, { wait: '2d' }, SUPERVISOR],
      expect: waiting({
        state: 'ruling',
        requests: {
          'review.notify': { body: { stage: 'review', roles: ['analyst', 'supervisor'] } },
        },
      }),
    },
    'a claim keeps others out until it is released or an hour has passed': {
      moves: [
        ANSWER,
        { action: 'claim', ...ANALYST },
        { action: 'claim', ...SECOND, refused: 'CLAIMED' },
        { action: 'release', ...ANALYST },
        { action: 'claim', ...SECOND },
        { ...APPROVE, refused: 'CLAIMED' },
        { wait: '1h' },
        { move: 'send_back', ...ANALYST },
      ],
      expect: waiting({ state: 'details' }),
    },
    'a poll takes its replies in order': {
      replies: { ...CREDITED, settled: [{ ...PENDING, times: 30 * 1440 }, DONE] },
      moves: [...POLLING, { wait: '30d' }],
      expect: waiting({
        reason: 'timer',
        deadline: '2027-02-07T16:00:00Z',
        requests: { settled: { times: 43_201 } },
      }),
    },
    "a poll's last reply repeats until its time is up": {
      replies: { ...CREDITED, settled: PENDING },
      moves: [...POLLING, { wait: '60d' }],
      expect: waiting({
        failure: 'WAIT_TIMEOUT',
        requests: { settled: { url: 'GET /status', times: 44 * 1440 } },
      }),
    },
    'a poll outlasts an outage': {
      replies: { ...CREDITED, settled: [PENDING, { fail: 'unreachable' }] },
      moves: [...POLLING, { wait: '60d' }],
      expect: waiting({ failure: 'WAIT_TIMEOUT', requests: { settled: { url: 'GET /status' } } }),
    },
    'a signal wakes a poll': {
      replies: { ...CREDITED, settled: [PENDING, DONE] },
      moves: [...POLLING, { signal: 'paid', key: 'case-1' }],
      expect: waiting({ state: 'rest' }),
    },
    "a schedule's run has the goal of its tick, and bars who applied it": {
      schedule: 'nightly',
      barred: ['analyst-1'],
      replies: FILED,
      moves: [
        { ...ANSWER, by: 'operator-1', roles: ['operator'] },
        { ...APPROVE, refused: 'NOT_FOUND' },
        { ...APPROVE, ...SECOND },
      ],
      expect: waiting({ requests: { file: { body: { amount: 8 } } } }),
    },
  }),
)('%s', (_, scenario) => expect(problemsOf(scenario)).toEqual([]));

test('a poll every minute for 44 days takes a few events', () => {
  const scenario = {
    replies: { ...CREDITED, settled: PENDING },
    moves: [...POLLING, { wait: '60d' }],
  };
  expect(historyOfFile(plan, disputeFile(scenario)).events.length).toBeLessThan(30);
});

test('every poll is played when its condition reads the time', () => {
  const timed = disputePlan(['outputs.settled.done', "now >= run.started_at + duration('30m')"]);
  const scenario = {
    replies: { ...CREDITED, settled: PENDING },
    moves: [...POLLING, { wait: '1h' }],
    expect: waiting({ state: 'rest', requests: { settled: { times: 31 } } }),
  };
  expect(problemsOf(scenario, timed)).toEqual([]);
});

test.each([
  [
    { moves: [{ ...RULED, signal: 'rulled' }] },
    'UNKNOWN_SIGNAL dispute takes no signal "rulled"; did you mean "ruled"?',
  ],
  [
    { moves: [{ ...RULED, data: { amount: 'x' } }] },
    'INVALID_SIGNAL ruled: data.amount must be number',
  ],
  [{ moves: [{ signal: 'ruled' }] }, 'needs a key'],
  [
    { replies: FILED, moves: [ANSWER, APPROVE, { ...RULED, key: 8 }] },
    'UNUSED_SIGNAL the run never took ruled with the key "8"; it waits for the key "7"',
  ],
  [
    { moves: [ANSWER, { ...WITHDRAWN, taken: false }], expect: { status: 'rejected' } },
    'MISMATCH the run took withdrawn',
  ],
  [
    { moves: [{ until: '2027-01-01T00:00:00Z' }] },
    'TIME_PASSED it is already 2027-01-08T15:00:00.000Z',
  ],
  [{ moves: [{ wait: '20d' }] }, 'MISSING_REPLY the run calls provisional'],
  [{ expect: waiting({ deadline: '2027-02-08T15:00:00Z' }) }, 'but is 2027-02-07T15:00:00.000Z'],
  [{ expect: waiting({ question: 'Why?' }) }, 'question should be Why?, but is Was it 10?'],
  [
    {
      replies: { ...CREDITED, settled: PENDING },
      moves: [...POLLING, { wait: '1h' }],
      expect: waiting({ requests: { settled: { times: 60 } } }),
    },
    'settled should make 60 request(s), but made 61',
  ],
  [
    { schedule: 'nighly' },
    'UNKNOWN_SCHEDULE no schedule "nighly" is defined in these files; did you mean "nightly"?',
  ],
  [{ schedule: 'other' }, 'the schedule "other" starts payout, not dispute'],
  [{ schedule: 'nightly', caller: 'user-1' }, 'cannot go with "schedule"'],
  [{ barred: ['user-1'] }, 'needs "schedule"'],
])('a faulty scenario is told why (%#)', (scenario, message) =>
  expect(problemsOf(scenario)).toEqual([expect.stringContaining(message)]),
);

test('coverage counts timeouts, interrupts, extra moves and deadlines', () => {
  const missing = (scenario) => report(scenario).coverage[0].missing;
  const all = missing({});
  const covered = (scenario) => all.filter((label) => !missing(scenario).includes(label));
  const [replies, rejected] = [{ ...FILED, provisional: OK }, { status: 'rejected' }];
  expect(
    covered({
      moves: [ANSWER, { move: 'send_back', ...ANALYST }, ANSWER, WITHDRAWN],
      expect: rejected,
    }),
  ).toEqual(['details [answer]', 'review [send_back]', 'review [withdrawn]']);
  expect(covered({ replies, moves: [ANSWER, APPROVE, { wait: '45d' }], expect: rejected })).toEqual(
    ['details [answer]', 'review [approve]', 'file', 'ruling [timeout]', 'provisional'],
  );
  expect(all).not.toContain('settled [timeout]');
});
