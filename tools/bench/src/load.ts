export type LoadTask = () => Promise<unknown>;

export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const at = share * (sorted.length - 1);
  return ((sorted[Math.floor(at)] ?? NaN) + (sorted[Math.ceil(at)] ?? NaN)) / 2;
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

export async function timed(work: LoadTask): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export interface LoadResult {
  readonly runs: number;
  readonly perSecond: number;
  readonly latenciesMs: number[];
}

/** Keeps `atOnce` calls open until the time or the count is reached. Any failure ends the load. */
export async function applyLoad(
  work: LoadTask,
  {
    atOnce,
    seconds = Infinity,
    runs = Infinity,
  }: { atOnce: number; seconds?: number; runs?: number },
): Promise<LoadResult> {
  const latenciesMs: number[] = [];
  const start = performance.now();
  let left = runs;
  async function caller(): Promise<void> {
    try {
      while (left-- > 0 && performance.now() - start < seconds * 1000) {
        latenciesMs.push(await timed(work));
      }
    } finally {
      left = 0;
    }
  }
  await Promise.all(Array.from({ length: atOnce }, caller));
  const perSecond = (latenciesMs.length * 1000) / (performance.now() - start);
  return { runs: latenciesMs.length, perSecond, latenciesMs };
}

/** Measures each subject once a round, so that a change in the machine's speed affects all equally. */
export async function interleave<Subject, Sample>(
  subjects: readonly Subject[],
  rounds: number,
  sample: (subject: Subject) => Promise<Sample>,
): Promise<Sample[][]> {
  const turns = subjects.map((subject) => ({ subject, samples: [] as Sample[] }));
  for (let round = 0; round < rounds; round += 1) {
    for (const { subject, samples } of round % 2 ? turns.toReversed() : turns) {
      samples.push(await sample(subject));
    }
  }
  return turns.map(({ samples }) => samples);
}
