import { atLeast, rangeOf, type Row, type BenchScenario } from '../finding';
import { Lab } from '../lab';
import { applyLoad, interleave, median, timed, type LoadTask } from '../load';
import { REFUND_STAGES, stageList } from '../routes';
import { cpuMs, pidsOf } from '../usage';

const LIMIT = 32;
const CALLERS = 4 * LIMIT;

/** How long the model takes, and how long a round lasts with it. */
const PACES = [
  { ms: 250, seconds: 8 },
  { ms: 1000, seconds: 14 },
];

/**
 * Runs a second while the queue is full, by Little's law. Runs finish in groups, so a count of those
 * that end within a window would depend on where its edges fell.
 */
async function steadyRate(work: LoadTask, seconds: number): Promise<number> {
  const closes = performance.now() + seconds * 1000;
  const steady: number[] = [];
  let started = 0;
  const caller = async (): Promise<void> => {
    const metFullQueue = (started += 1) > CALLERS;
    const ms = await timed(work);
    if (metFullQueue && performance.now() < closes) steady.push(ms);
  };
  await applyLoad(caller, { atOnce: CALLERS, seconds });
  return (CALLERS * 1000 * steady.length) / steady.reduce((sum, ms) => sum + ms, 0);
}

export const replicas: BenchScenario = {
  about: `Two runtimes against one, each limited to ${LIMIT} runs, with more runs queued`,
  measure: (scale) =>
    Lab.use(async (lab) => {
      const delays = PACES.map(({ ms }) => ms);
      const models = Object.fromEntries(delays.map((ms) => [`m${ms}`, lab.modelTaking(ms)]));
      const settings = {
        models: { ...models, default: lab.modelTaking(0) },
        runtime: { concurrency: LIMIT },
      };
      const documents = delays.flatMap((ms) =>
        stageList(`r${ms}`, REFUND_STAGES, { model: { provider: `m${ms}` } }),
      );
      const stacks = [];
      for (const count of [1, 2]) {
        const stack = await lab.stack({ settings, documents, runtimes: count });
        const { frontDoor, catalogue, hydrator, runtimes, postgres } = stack;
        const teller = await lab.as(stack);
        // Each runtime gets as many runs, or the two would be measured on colder code than the one.
        await applyLoad(() => teller.start('refund'), {
          atOnce: CALLERS,
          runs: 3000 * count * scale,
        });
        stacks.push({
          teller,
          pids: pidsOf(frontDoor, catalogue, hydrator, ...runtimes, postgres),
        });
      }

      const rows: Row[] = [];
      const targets = [];
      for (const { ms, seconds } of PACES) {
        const samples = await interleave(stacks, Math.ceil(3 * scale), async ({ teller, pids }) => {
          await lab.seen();
          const before = cpuMs(pids);
          const rate = await steadyRate(() => teller.start(`r${ms}`), seconds);
          const { mostDelayed, calls } = await lab.seen();
          const msEach = ((cpuMs(pids) - before) * REFUND_STAGES.length) / calls;
          return { rate, mostDelayed, cores: (msEach * rate) / 1000 };
        });
        const rates = samples.map((rounds) => rounds.map(({ rate }) => rate));
        rows.push(
          ...samples.map((rounds, index) => ({
            'model, ms': ms,
            runtimes: index + 1,
            'runs/s': median(rates[index] ?? []),
            range: rangeOf(rates[index] ?? []),
            'cores busy': median(rounds.map(({ cores }) => cores)),
            'most model calls at once': Math.max(...rounds.map(({ mostDelayed }) => mostDelayed)),
          })),
        );
        const [one = NaN, two = NaN] = rates.map(median);
        targets.push(atLeast(`two runtimes over one, with a model of ${ms} ms`, two / one, 1.8));
      }
      return { rows, targets };
    }),
};
