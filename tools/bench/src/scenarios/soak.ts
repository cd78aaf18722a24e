import type { DevStack } from '@interlock/dev-stack';
import type pg from 'pg';
import { atLeast, atMost, type BenchScenario } from '../finding';
import { Lab } from '../lab';
import { applyLoad, median } from '../load';
import { cpuMs, memoryMb, pidsOf } from '../usage';

const WINDOWS = 30;

/** Totals so far, of all that a run uses up. */
async function spent(stack: DevStack, db: pg.Client): Promise<Record<string, number>> {
  const { rows } = await db.query<{ stored: number; wal: number }>(
    `SELECT pg_database_size(current_database())::float8 AS stored,
       (pg_current_wal_lsn() - '0/0')::float8 AS wal`,
  );
  return {
    'front door, CPU ms': cpuMs(pidsOf(stack.frontDoor)),
    'runtime, CPU ms': cpuMs(pidsOf(...stack.runtimes)),
    'catalogue and hydrator, CPU ms': cpuMs(pidsOf(stack.catalogue, stack.hydrator)),
    'Postgres, CPU ms': cpuMs(pidsOf(stack.postgres)),
    'stored, kB': Number(rows[0]?.stored) / 1000,
    'write-ahead log, kB': Number(rows[0]?.wal) / 1000,
  };
}

export const soak: BenchScenario = {
  about: 'Five minutes with 32 runs at once, in windows of ten seconds',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack();
      const teller = await lab.as(stack);
      const pids = pidsOf(stack.frontDoor, stack.catalogue, stack.hydrator, ...stack.runtimes);
      const window = { atOnce: 32, seconds: 10 * scale };
      await applyLoad(() => teller.start('refund'), window);

      const db = await lab.database(stack.databaseUrl);
      const before = await spent(stack, db);
      const rows = [];
      let total = 0;
      for (let index = 1; index <= WINDOWS; index += 1) {
        const { perSecond, runs } = await applyLoad(() => teller.start('refund'), window);
        total += runs;
        rows.push({ second: index * window.seconds, 'runs/s': perSecond, MB: memoryMb(pids) });
      }
      const costs = Object.entries(await spent(stack, db)).map(
        ([name, after]): [string, number] => [
          `${name} a run`,
          (after - (before[name] ?? NaN)) / total,
        ],
      );
      const rates = rows.map((row) => row['runs/s']);
      const memory = rows.map(({ MB }) => MB);
      const growth = median(memory.slice(-6)) / median(memory.slice(6, 12));
      return {
        rows,
        chart: 'runs/s',
        also: { 'median runs/s': median(rates), ...Object.fromEntries(costs) },
        targets: [
          atLeast('the slowest window over the median', Math.min(...rates) / median(rates), 0.7),
          atMost('memory in the last fifth over the second', growth, 1.1),
        ],
      };
    }),
};
