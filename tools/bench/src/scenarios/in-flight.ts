import { atLeast, atMost, rangeOf, type Scenario } from '../finding';
import { Lab } from '../lab';
import { applyLoad, interleave, median, type Work } from '../load';
import { REFUND_STAGES, stageList } from '../routes';
import { cpuMs, memoryMb, pidsOf } from '../usage';

const modelTaking = (lab: Lab, ms: number): object => ({
  url: `${lab.stubs.url}/delay/${ms}`,
  name: 'stand-in',
});

export const inFlight: Scenario = {
  about: '2,000 runs in flight on one replica, with a model that takes 2 s',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack({ settings: { models: { default: modelTaking(lab, 2000) } } });
      const teller = await lab.as(stack);
      const load = await applyLoad(() => teller.start('refund'), {
        atOnce: 2000,
        seconds: 20 * scale,
      });
      const peak = memoryMb(pidsOf(...stack.runtimes), 'VmHWM');
      const row = {
        'runs/s': load.perSecond,
        'p50 ms': median(load.latenciesMs),
        'most model calls at once': (await lab.seen()).mostDelayed,
        'runtime, peak MB': peak,
        'front door, peak MB': memoryMb(pidsOf(stack.frontDoor), 'VmHWM'),
      };
      return { rows: [row], targets: [atMost("the runtime's peak memory, MB", peak, 512)] };
    }),
};

const LIMIT = 32;

/** The callers queue for two seconds first, and the runs that end after the window do not count. */
async function steadyRate(work: Work, seconds: number): Promise<number> {
  const opens = performance.now() + 2000;
  let ended = 0;
  const counted = async (): Promise<void> => {
    await work();
    const at = performance.now() - opens;
    if (at >= 0 && at < seconds * 1000) ended += 1;
  };
  await applyLoad(counted, { atOnce: 4 * LIMIT, seconds: 2 + seconds });
  return ended / seconds;
}

export const replicas: Scenario = {
  about: `Two runtimes against one, each limited to ${LIMIT} runs, with a model that takes 250 ms`,
  measure: (scale) =>
    Lab.use(async (lab) => {
      const models = { default: modelTaking(lab, 250), instant: modelTaking(lab, 0) };
      const settings = { models, runtime: { concurrency: LIMIT } };
      const documents = stageList('warm_up', REFUND_STAGES, { model: { provider: 'instant' } });
      const stacks = [];
      for (const runtimes of [1, 2]) {
        const stack = await lab.stack({ settings, documents, runtimes });
        const teller = await lab.as(stack);
        // Each runtime gets as many runs, or the two would be measured on colder code than the one.
        const runs = 3000 * runtimes * scale;
        await applyLoad(() => teller.start('warm_up'), { atOnce: 4 * LIMIT, runs });
        stacks.push({ teller, pids: pidsOf(...stack.runtimes) });
      }
      const samples = await interleave(stacks, 5, async ({ teller, pids }) => {
        await lab.seen();
        const before = cpuMs(pids);
        const rate = await steadyRate(() => teller.start('refund'), 8 * scale);
        const { mostDelayed, calls } = await lab.seen();
        return { rate, mostDelayed, cpu: ((cpuMs(pids) - before) * REFUND_STAGES.length) / calls };
      });
      const rows = samples.map((rounds, index) => {
        const rates = rounds.map(({ rate }) => rate);
        return {
          runtimes: index + 1,
          'runs/s': median(rates),
          range: rangeOf(rates),
          'runtime CPU ms a run': median(rounds.map(({ cpu }) => cpu)),
          'most model calls at once': Math.max(...rounds.map(({ mostDelayed }) => mostDelayed)),
        };
      });
      const [one = NaN, two = NaN] = rows.map((row) => row['runs/s']);
      return { rows, targets: [atLeast('two runtimes over one', two / one, 1.8)] };
    }),
};
