import { expect, test } from 'vitest';
import { signalIsTakenOnce, storedSignalWinsRace } from './signal-promises';
import { tickJobs } from './ticks';
import { deadlineFiresOnce, tickStartsOneRun, timerFiresOnTime } from './time-promises';
import { SCHEDULES } from './waiting-routes';

const CHECKS = [
  signalIsTakenOnce,
  storedSignalWinsRace,
  timerFiresOnTime,
  deadlineFiresOnce,
  tickStartsOneRun,
];

// Times are milliseconds since the run's start.
const signal = (number, sentAt) => ({ number, sentAt, acknowledgedAt: sentAt + 50 });
const taken = (at, number) => ({ at, type: 'signal_received', data: { number } });
const fired = (at, purpose?) => ({ at, type: 'timer_fired', purpose });
const arrived = (at, path) => ({ at, path, applied: true });
function called(at, step, data = {}) {
  const call = { step, call: at, kind: 'http', idempotency_key: at, request: { url: `/${step}` } };
  return [
    { at, type: 'call_sent', ...call },
    { at: at + 100, type: 'call_ended', ok: true, data, ...call },
  ];
}

const SOUND: Record<string, () => any> = {
  dispute: () => ({
    job: { signals: [signal(1, 3500), signal(2, 3600)] },
    events: [...called(0, 'lookup'), fired(3000), taken(3700, 1), taken(3700, 2)],
  }),
  withdrawal: () => ({
    job: { signals: [signal(1, 200)] },
    events: [...called(220, 'release'), taken(400, 1)],
    ledger: [arrived(230, '/release')],
  }),
  settlement: () => ({
    events: [
      fired(2000, 'timer'),
      ...called(2200, 'status'),
      ...called(3300, 'status', { settled: true }),
    ],
    ledger: [arrived(2010, '/remit')],
  }),
  complaint: () => ({
    events: [
      ...called(600, 'hold'),
      ...called(700, 'provisional'),
      ...called(800, 'redress'),
      fired(2900, 'timer'),
    ],
    ledger: [arrived(710, '/provisional'), arrived(1510, '/notice')],
  }),
  sweep: () => ({ job: { tick: { at: 0, runIds: ['r'] } }, events: [] }),
};

function complaintsAbout(route: string, spoil: (evidence: any) => unknown = () => {}): string[] {
  const { job: own, events, ledger = [] } = SOUND[route]();
  const job = { route, status: 'completed', signals: [], ...own };
  spoil({ job, events, ledger });
  const entries = [{ at: 0, type: 'started' }, ...events].map((event, index) => ({
    ...event,
    seq: index + 1,
    at: new Date(event.at).toISOString(),
  }));
  return CHECKS.flatMap((check) => [...check({ job, ledger, history: { entries, damage: [] } })]);
}

const stuckAt =
  (waitsFor, eventsKept) =>
  ({ job, events }) => {
    Object.assign(job, { status: undefined, waitsFor, signals: [] });
    events.length = eventsKept;
  };

test.each(Object.keys(SOUND))('a sound %s breaks no promise', (route) => {
  expect(complaintsAbout(route)).toEqual([]);
});

test.each<[string, string, (evidence: any) => unknown]>([
  ['dispute', 'signal 2 was never taken', ({ events }) => events.pop()],
  ['dispute', 'signal 2 was taken 2 times', ({ events }) => events.push(taken(3800, 2))],
  ['dispute', 'nobody sent signal 3', ({ events }) => events.push(taken(3800, 3))],
  ['dispute', 'in the order 2, 1', ({ events }) => events.push(...events.splice(3, 1))],
  ['dispute', 'acknowledged in time', ({ job }) => (job.signals[0] = signal(1, 2900))],
  ['dispute', 'sent after its timeout', ({ events }) => events.splice(2, 1)],
  ['dispute', 'the timeout came 1 ms early', ({ events }) => (events[2].at = 2999)],
  ['dispute', 'timed out 2 times', ({ events }) => events.push(fired(4000))],
  ['dispute', 'never timed out', stuckAt('signal', 2)],
  ['withdrawal', 'had been acknowledged', ({ job }) => (job.signals[0] = signal(1, 100))],
  ['withdrawal', 'after the interrupt was taken', ({ events }) => events.splice(0, 2)],
  ['settlement', 'the timer came 1 ms early', ({ events }) => (events[0].at = 1999)],
  ['settlement', '/remit came 1 ms early', ({ ledger }) => (ledger[0].at = 1999)],
  ['settlement', 'the timer fired 2 times', ({ events }) => events.push(fired(4000, 'timer'))],
  ['settlement', 'the timer never fired', stuckAt('timer', 0)],
  ['settlement', 'a poll came 1 ms early', ({ events }) => (events[3].at = 3299)],
  ['settlement', 'polled again', ({ events }) => (events[2].data = { settled: true })],
  ['settlement', 'ended without the answer', ({ events }) => events.splice(3)],
  ['settlement', 'the next poll never came', stuckAt('poll', 3)],
  ['complaint', 'notice came 1 ms early', ({ ledger }) => (ledger[1].at = 1499)],
  ['complaint', 'notice was applied 2 times', ({ ledger }) => ledger.push(ledger[1])],
  ['complaint', 'notice never fired', ({ ledger }) => ledger.pop()],
  ['complaint', 'provisional never fired', ({ ledger }) => ledger.shift()],
  ['complaint', 'sent after redress', ({ events }) => events.push(...events.splice(2, 2))],
  ['sweep', 'started 2 runs', ({ job }) => job.tick.runIds.push('s')],
  ['sweep', 'started 0 runs', ({ job }) => job.tick.runIds.pop()],
  ['sweep', 'came 1 ms early', ({ job }) => (job.tick.at = 1)],
])('the check of a spoiled %s says "%s"', (route, complaint, spoil) => {
  expect(complaintsAbout(route, spoil)).toEqual([expect.stringContaining(complaint)]);
});

test("a trial expects the ticks of each minute that begins in it, and one minute's at least", () => {
  const minutes = (from, until) => [...new Set(tickJobs(from, until).map(({ tick }) => tick?.at))];
  expect(minutes(60_000, 180_000)).toEqual([120_000, 180_000]);
  expect(minutes(1000, 2000)).toEqual([60_000]);
  expect(new Set(tickJobs(0, 120_000).map(({ id }) => id)).size).toBe(2 * SCHEDULES);
});
