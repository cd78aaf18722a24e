import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@interlock/api';
import type { DevStack } from '@interlock/dev-stack';
import { copyRuns } from '../fill-store';
import { atLeast, atMost, type BenchScenario, type Finding } from '../finding';
import { Lab } from '../lab';
import { interleave, median, quantile, timed } from '../load';
import { Receiver } from '../receiver';
import { capability, GOAL, stageList } from '../routes';
import { idlePercent, memoryMb, pidsOf } from '../usage';

const SIGNAL = 'ruled';
const SENDER = { sub: 'network', claims: ['rulings:report'] };
const WARM_UP = 100;
const ROUNDS = 300;
/** The timers that have not fired are given up when none has for this long. */
const PATIENCE_MS = 30_000;

const GO_ON = { id: 'go_on', tool: 'go_on' };
const DOCUMENTS = [
  { signal: SIGNAL, senders: { claims: SENDER.claims } },
  capability('go_on', { invoke: { service: 'receiver', method: 'POST', url: '/' } }),
  ...stageList('signalled', [
    { id: 'ruling', wait: { signal: SIGNAL, key: 'run.id', timeout: '45d' } },
    GO_ON,
  ]),
  ...stageList('timed', [{ id: 'rest', wait: { until: 'timestamp(goal.due)' } }, GO_ON]),
];

/** Starts a run, and times a signal to it or, if `others` are given, to the next of those. */
async function wakerOf(
  lab: Lab,
  stack: DevStack,
  receiver: Receiver,
  others?: string[],
): Promise<() => Promise<number>> {
  const [teller, sender] = [await lab.as(stack), await lab.as(stack, SENDER)];
  return async () => {
    const started = await teller.start('signalled', GOAL, 'waiting');
    const key = others ? others.pop() : started.run_id;
    if (!key) throw new Error('no run is left to wake');
    const signal = { signal: SIGNAL, key, data: { won: true }, idempotency_key: randomUUID() };
    const ms = await timed(() =>
      Promise.all([receiver.nextCallOf(key), sender.json('/v1/signals', signal)]),
    );
    const { status } = await teller.json<RunView>(`/v1/runs/${key}?wait=30`);
    if (status !== 'completed') throw new Error(`a run that took its signal is ${status}`);
    return ms;
  };
}

/** Resolves to the ids of enough runs to wake, from all over the store. */
async function fillWithWaits(lab: Lab, stack: DevStack, count: number): Promise<string[]> {
  const { run_id } = await (await lab.as(stack)).start('signalled', GOAL, 'waiting');
  await copyRuns(lab, stack, [{ runId: run_id, count: count - 1, signal: SIGNAL }]);
  const db = await lab.database(stack.databaseUrl);
  const { rows } = await db.query<{ run_id: string }>(
    'SELECT run_id FROM runtime.subscriptions ORDER BY md5(run_id::text) LIMIT $1',
    [WARM_UP + ROUNDS],
  );
  return rows.map((row) => row.run_id);
}

async function fireTimers(
  lab: Lab,
  stack: DevStack,
  receiver: Receiver,
  { count, inMs }: { count: number; inMs: number },
): Promise<Pick<Finding, 'also' | 'targets'>> {
  const due = Date.now() + inMs;
  const goal = { ...GOAL, due: new Date(due).toISOString() };
  const { run_id } = await (await lab.as(stack)).start('timed', goal, 'waiting');
  const { arrivals } = receiver;
  arrivals.length = 0;
  await copyRuns(lab, stack, [{ runId: run_id, count: count - 1 }]);
  if (Date.now() >= due) throw new Error('the timers fell due before they were all stored');

  const db = await lab.database(stack.databaseUrl);
  const countCompleted = async (): Promise<number> => {
    const sql = "SELECT FROM runtime.runs WHERE route_id = 'timed' AND status = 'completed'";
    return (await db.query(sql)).rowCount ?? 0;
  };
  const lastAt = (): number => Math.max(due, arrivals.at(-1)?.at ?? 0);
  while (Date.now() - lastAt() < PATIENCE_MS) {
    await sleep(500);
    if (arrivals.length >= count && (await countCompleted()) === count) break;
  }

  const repeated = arrivals.length - new Set(arrivals.map(({ key }) => key)).size;
  const early = arrivals.filter(({ at }) => at < due).length;
  const peak = memoryMb(pidsOf(...stack.runtimes), 'VmHWM');
  return {
    also: { 'from the due time to the last timer, s': (lastAt() - due) / 1000 },
    targets: [
      atLeast('timers whose runs completed', await countCompleted(), count),
      atMost('timers that fired early or twice', early + repeated, 0),
      atMost("the runtime's peak memory, MB", peak, 512),
    ],
  };
}

export const waiting: BenchScenario = {
  about: '100,000 runs that wait for signals: waking one, idling, and 10,000 timers due together',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const receiver = new Receiver();
      const settings = { services: { receiver: { url: await receiver.listen(lab) } } };
      const options = { settings, documents: DOCUMENTS };
      const [empty, full] = [await lab.stack(options), await lab.stack(options)];
      const stored = await fillWithWaits(lab, full, 1e5 * scale);

      const cases = ['empty store', 'full store, a new run', 'full store, an old run'];
      const wakers = [
        await wakerOf(lab, empty, receiver),
        await wakerOf(lab, full, receiver),
        await wakerOf(lab, full, receiver, stored),
      ];
      await interleave(wakers, WARM_UP * scale, (wake) => wake());
      const times = await interleave(wakers, ROUNDS * scale, (wake) => wake());
      const [base = NaN, ...medians] = times.map(median);

      const idle = await idlePercent(full, { restSeconds: 75 * scale, seconds: 60 * scale });
      const timers = await fireTimers(lab, full, receiver, { count: 1e4 * scale, inMs: 20_000 });
      return {
        rows: times.map((each, index) => ({
          'signal to next call': cases[index] ?? '',
          'p50, ms': median(each),
          'p95, ms': quantile(each, 0.95),
        })),
        also: timers.also,
        targets: [
          ...medians.map((ms, index) => atMost(`${cases[index + 1]}, over empty`, ms / base, 1.5)),
          atMost('idle services and Postgres, % of a core', idle, 2),
          ...timers.targets,
        ],
      };
    }),
};
