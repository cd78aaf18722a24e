import { atLeast, atMost, type Scenario } from '../finding';
import { Lab } from '../lab';
import { applyLoad, median } from '../load';
import { memoryMb, pidsOf } from '../usage';

const WINDOWS = 30;

export const soak: Scenario = {
  about: 'Five minutes with 32 runs at once, in windows of ten seconds',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack();
      const teller = await lab.as(stack);
      const pids = pidsOf(stack.frontDoor, stack.catalogue, stack.hydrator, ...stack.runtimes);
      const window = { atOnce: 32, seconds: 10 * scale };
      await applyLoad(() => teller.start('refund'), window);

      const rows = [];
      for (let index = 1; index <= WINDOWS; index += 1) {
        const { perSecond } = await applyLoad(() => teller.start('refund'), window);
        rows.push({ second: index * window.seconds, 'runs/s': perSecond, MB: memoryMb(pids) });
      }
      const rates = rows.map((row) => row['runs/s']);
      const memory = rows.map(({ MB }) => MB);
      const growth = median(memory.slice(-6)) / median(memory.slice(6, 12));
      return {
        rows,
        chart: 'runs/s',
        targets: [
          atLeast('the slowest window over the median', Math.min(...rates) / median(rates), 0.7),
          atMost('memory in the last fifth over the second', growth, 1.1),
        ],
      };
    }),
};
