import { atLeast, atMost, type Scenario } from '../finding';
import { Lab, type StackOptions } from '../lab';
import { applyLoad, interleave, median } from '../load';
import { memoryMb, pidsOf } from '../usage';

const modelTaking = (lab: Lab, ms: number): object => ({
  models: { default: { url: `${lab.stubs.url}/delay/${ms}`, name: 'stand-in' } },
});

export const inFlight: Scenario = {
  about: '2,000 runs in flight on one replica, with a model that takes 2 s',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack({ settings: modelTaking(lab, 2000) });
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

export const replicas: Scenario = {
  about: `Two runtimes against one, each limited to ${LIMIT} runs, with a model that takes 250 ms`,
  measure: (scale) =>
    Lab.use(async (lab) => {
      const settings = { ...modelTaking(lab, 250), runtime: { concurrency: LIMIT } };
      const options: StackOptions[] = [1, 2].map((runtimes) => ({ settings, runtimes }));
      const tellers = [];
      for (const each of options) tellers.push(await lab.as(await lab.stack(each)));

      const samples = await interleave(tellers, 4, async (teller) => {
        await lab.seen();
        const load = { atOnce: 4 * LIMIT, seconds: 6 * scale };
        const { perSecond } = await applyLoad(() => teller.start('refund'), load);
        return { perSecond, atOnce: (await lab.seen()).mostDelayed };
      });
      const rows = samples.map(([, ...warm], index) => ({
        runtimes: index + 1,
        'runs/s': median(warm.map(({ perSecond }) => perSecond)),
        'most model calls at once': Math.max(...warm.map(({ atOnce }) => atOnce)),
      }));
      const [one = NaN, two = NaN] = rows.map((row) => row['runs/s']);
      return { rows, targets: [atLeast('two runtimes over one', two / one, 1.8)] };
    }),
};
