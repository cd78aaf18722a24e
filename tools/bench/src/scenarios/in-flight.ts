import { atMost, type BenchScenario } from '../finding';
import { Lab } from '../lab';
import { applyLoad, median } from '../load';
import { memoryMb, pidsOf } from '../usage';

export const inFlight: BenchScenario = {
  about: '2,000 runs in flight on one replica, with a model that takes 2 s',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack({ settings: { models: { default: lab.modelTaking(2000) } } });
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
