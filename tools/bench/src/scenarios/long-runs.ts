import { atMost, type BenchScenario } from '../finding';
import { Lab } from '../lab';
import { interleave, median, timed, type LoadTask } from '../load';
import { GOAL, stageList } from '../routes';

/** The median time of each size, after two rounds that warm the code up. */
async function timesOf(
  sizes: number[],
  scale: number,
  workOf: (size: number) => LoadTask,
): Promise<number[]> {
  const rounds = 2 + Math.ceil(9 * scale);
  const samples = await interleave(sizes, rounds, (size) => timed(workOf(size)));
  return samples.map((times) => median(times.slice(2)));
}

export const steps: BenchScenario = {
  about: 'The time of a step in a run of 500 steps, against a run of 50',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const sizes = [50, 500];
      const documents = sizes.flatMap((length) =>
        stageList(
          `steps_${length}`,
          Array.from({ length }, (_, index) => ({ id: `step_${index}`, tool: 'narrow' })),
        ),
      );
      const teller = await lab.as(await lab.stack({ documents }));
      const times = await timesOf(sizes, scale, (size) => () => teller.start(`steps_${size}`));
      const [short = NaN, long = NaN] = times.map((ms, index) => ms / (sizes[index] ?? NaN));
      return {
        rows: [
          { steps: 50, 'ms a step': short },
          { steps: 500, 'ms a step': long },
        ],
        targets: [atMost('a step at 500 over a step at 50', long / short, 1.2)],
      };
    }),
};

export const forEach: BenchScenario = {
  about: 'for_each over ten times the items',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const sizes = [50, 500, 5000];
      const stage = { id: 'each', tool: 'narrow', for_each: 'goal.items', concurrency: 8 };
      const documents = stageList(
        'each',
        [{ ...stage, input: { amount: 'item' }, max_items: 5000 }],
        {
          limits: { max_steps: 10_000 },
        },
      );
      const teller = await lab.as(await lab.stack({ documents }));
      const times = await timesOf(sizes, scale / 2, (length) => {
        const items = Array.from({ length }, (_, index) => index);
        return () => teller.start('each', { ...GOAL, items });
      });
      const [few = NaN, more = NaN, most = NaN] = times;
      return {
        rows: sizes.map((items, index) => ({ items, ms: times[index] ?? NaN })),
        targets: [
          atMost('500 items over 50', more / few, 12),
          atMost('5,000 items over 500', most / more, 12),
        ],
      };
    }),
};
