// The routes that wait for signals and times, and the schedules. They run on the real clock.
import { capability, childRun } from './documents';

export const SENDER_CLAIM = 'cases:report';

/** After the start of a `dispute`, its first wait times out. */
export const RULING_MS = 3000;
/** The timer of a `settlement` and of a `complaint`. */
export const TIMER_MS = 2000;
export const POLL_MS = 1000;
export const POLL_PATH = '/status';

/** When each deadline of a `complaint` falls due. Both do before its timer can end. */
export const DEADLINES = [
  { id: 'provisional', afterMs: 500, unless: 'redress' },
  { id: 'notice', afterMs: 1500, unless: undefined },
] as const;

export const isDeadlinePath = (path: string): boolean =>
  DEADLINES.some(({ id }) => path === `/${id}`);

/** They all tick each minute. A tick's job is its time in seconds plus its schedule's number. */
export const SCHEDULES = 48;

const afterStart = (ms: number): string => `run.started_at + duration('${ms}ms')`;

/** No trial lasts a day, so only its signal ends this wait. */
const untilSignal = (signal: string): object => ({ signal, key: 'goal.job', timeout: '1d' });

const TIMER = { id: 'rest', wait: { for: `${TIMER_MS}ms` } };

export const WAITING_DOCUMENTS: readonly object[] = [
  ...['ruled', 'withdrawn'].map((signal) => ({ signal, senders: { claims: [SENDER_CLAIM] } })),
  ...['release', 'remit', 'redress', 'provisional', 'notice', 'sweep'].map((id) =>
    capability(id, 'write'),
  ),
  capability('status', 'read'),
  childRun('hear_appeal', 'appeal'),
  {
    // It takes signals until one says that it is the last, so a lost or repeated one shows.
    route: 'dispute',
    stages: [
      { id: 'lookup', tool: 'lookup' },
      {
        id: 'ruling',
        wait: {
          signal: 'ruled',
          key: 'goal.job',
          deadline: afterStart(RULING_MS),
          on_timeout: 'more',
        },
      },
      {
        id: 'more',
        wait: untilSignal('ruled'),
        branch: { value: 'outputs.more.last', cases: { true: 'end', false: 'more' } },
      },
    ],
    result: 'goal.job',
  },
  {
    // Its children all wait under one key, and so compete for each signal.
    route: 'appeals',
    stages: [{ id: 'hear', tool: 'hear_appeal', for_each: 'goal.payees', concurrency: 3 }],
    result: 'goal.job',
  },
  { route: 'appeal', stages: [{ id: 'ruling', wait: untilSignal('ruled') }], result: 'goal.job' },
  {
    // An interrupt that comes too late must still be there for the next wait.
    route: 'withdrawal',
    stages: [
      {
        id: 'release',
        tool: 'release',
        side_effect: true,
        gate: {
          roles: ['approver'],
          interrupt: [{ signal: 'withdrawn', key: 'goal.job', next: 'end' }],
        },
      },
      { id: 'too_late', wait: untilSignal('withdrawn') },
    ],
    result: 'goal.job',
  },
  {
    route: 'settlement',
    stages: [
      TIMER,
      { id: 'remit', tool: 'remit' },
      {
        id: 'status',
        tool: 'status',
        poll: { until: 'has(outputs.status.settled)', every: `${POLL_MS}ms`, timeout: '1d' },
      },
    ],
    result: 'goal.job',
  },
  {
    route: 'complaint',
    deadlines: DEADLINES.map(({ id, afterMs, unless }) => ({
      at: afterStart(afterMs),
      unless: unless && `has(outputs.${unless})`,
      do: { id, tool: id },
    })),
    stages: [
      { id: 'lookup', tool: 'lookup' },
      { id: 'hold', tool: 'hold' },
      { id: 'redress', tool: 'redress' },
      TIMER,
    ],
    result: 'goal.job',
  },
  { route: 'sweep', stages: [{ id: 'sweep', tool: 'sweep' }], result: 'goal.job' },
  ...Array.from({ length: SCHEDULES }, (_, number) => ({
    schedule: `sweep_${number}`,
    route_id: 'sweep',
    cron: '* * * * *',
    zone: 'UTC',
    overlap: 'allow',
    goal: { job: `int(scheduled_at) + ${number}`, amount: '1' },
  })),
];
