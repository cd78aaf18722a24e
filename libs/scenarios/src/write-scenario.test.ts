import { redactEvent } from '@interlock/interpreter';
import { expect, test } from 'vitest';
import { drive } from '../../interpreter/src/testing/drive';
import {
  APPROVE,
  type Edit,
  historyOf,
  PAID,
  payoutPlan,
  report,
  scored,
  WITH_CHILD,
  WITH_LOOP,
} from './testing/payout';
import { writeScenario } from './write-scenario';

const problemsOf = (text, plan) => {
  const { problems, results } = report({ path: 'written.test.yaml', text }, plan);
  return [...problems, ...results[0].problems].map(({ message }) => message);
};

test.each<[string, string[], Edit[]]>([
  ['was approved', [...scored(90), ...PAID, `moves: [${APPROVE}]`], []],
  ['timed out', [...scored(90), 'moves: [{ wait: 2d }]'], []],
  ['still waits', scored(90), []],
  ['failed', ['replies: { score: { fail: no_reply, times: 3 } }'], []],
  ['had odd text', [...scored(1), PAID[0], '  confirm: { answer: "012\\0\\ud800: #\\n x " }'], []],
  [
    'had a child',
    [...scored(1), ...PAID, '  welcome: { child: completed, result: Hi }'],
    [WITH_CHILD],
  ],
  [
    'was cancelled with its child',
    [...scored(1), PAID[0], '  welcome: { child: waiting }', 'moves: [{ action: cancel }]'],
    [WITH_CHILD],
  ],
  [
    'looped',
    [...scored(1), ...PAID, '  audit: [{ item: 1, fail: no_reply }, { body: {}, times: 3 }]'],
    [WITH_LOOP],
  ],
])('the scenario of a run that %s passes as written', (_, lines, edits) => {
  const plan = payoutPlan(...edits);
  const text = writeScenario(historyOf(plan, lines));
  expect(text).toMatch(/^route: payout/);
  expect(problemsOf(text, plan)).toEqual([]);
});

const paid = historyOf(payoutPlan(), [...scored(1), ...PAID]);

test('it keeps every digit, and fails once the route sends something else', () => {
  const text = writeScenario(paid);
  expect(text).toContain('amount: 10.10');
  expect(text).toContain('id: 7615917337495251231');
  const doubled = payoutPlan(['goal.amount', 'goal.amount * 2']);
  expect(problemsOf(text, doubled)).toEqual(['the body of pay differs']);
});

test('it says so when a redacted goal no longer fits its schema', () => {
  const schema = 'goal_schema: { properties: { amount: {}, pin: { type: integer } } }';
  const plan = payoutPlan(['route: payout', `route: payout\n${schema}`]);
  const [started, ...rest] = paid.events;
  const events = [{ ...started, goal: '{"amount":1,"pin":"[redacted]"}' }, ...rest] as any;
  expect(writeScenario({ plan, events })).toMatch(
    /^# This does not repeat.*\n# INVALID_GOAL .*pin/,
  );
});

test('a run that has not come to rest gives none', () => {
  expect(() => writeScenario({ ...paid, events: paid.events.slice(0, 2) })).toThrow(
    'still running',
  );
});

test('a run that paid to a redacted value from a model gives one that passes', () => {
  const d = drive({
    route: { redact: ['outputs.read.text'] },
    tools: { pay: { send: ['to'] } },
    stages: [
      { id: 'read', llm_role: 'synthesis' },
      { id: 'pay', tool: 'pay', input: { to: 'outputs.read.text' } },
    ],
  });
  d.say('DE89370400440532013000').reply({});
  const events = d.appliedEvents.map(({ event }) => redactEvent(d.run, event));
  const text = writeScenario({ plan: d.plan, events });
  expect(text).toMatch(/^route: .*to: \(redacted\)/s);
  expect(text).not.toContain('DE89');
});
