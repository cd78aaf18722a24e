import { InterlockClient } from '@interlock/client';
import type { DevStack } from '@interlock/dev-stack';
import { atLeast, atMost, rangeOf, type Row, type BenchScenario } from '../finding';
import { installPeers, Lab, TELLER } from '../lab';
import { applyLoad, interleave, median, quantile, type LoadTask } from '../load';
import { GOAL, REFUND_STAGES } from '../routes';
import { cpuMs, memoryMb, pidsOf } from '../usage';

const ROUNDS = 7;
/** V8 is still optimising a process after 2,000 runs. */
const WARM_UP_RUNS = 5000;
const AT_ONCE = 32;
const PEERS = { LangGraph: 'langgraph', DBOS: 'dbos', floor: 'floor' };

interface Contestant {
  readonly name: string;
  readonly pids: number[];
  readonly run: LoadTask;
}

type Sample = Record<'rate' | 'p50' | 'p99' | 'ownMs' | 'databaseMs' | 'memory', number>;

async function contestantsIn(lab: Lab, stack: DevStack): Promise<Contestant[]> {
  const pids = pidsOf(stack.frontDoor, stack.catalogue, stack.hydrator, ...stack.runtimes);
  const teller = await lab.as(stack);
  const client = new InterlockClient({ address: stack.grpc, token: await stack.token(TELLER) });
  lab.afterwards(() => client.close());
  async function overGrpc(): Promise<void> {
    const { status } = await client.startRun({ routeId: 'refund', goal: GOAL });
    if (status !== 'completed') throw new Error(`a run is ${status}`);
  }
  const contestants: Contestant[] = [
    { name: 'Interlock, HTTP', pids, run: () => teller.start('refund') },
    { name: 'Interlock, gRPC', pids, run: overGrpc },
  ];

  const db = await lab.database(stack.databaseUrl);
  const { rows } = await db.query<{ durable: boolean }>(
    "SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') = 'on' AS durable",
  );
  if (!rows[0]?.durable) throw new Error('Postgres must have fsync and synchronous_commit on');
  for (const [name, file] of Object.entries(PEERS)) {
    await db.query(`CREATE DATABASE ${file}`);
    const url = Object.assign(new URL(stack.databaseUrl), { pathname: `/${file}` });
    const server = await lab.server(file, { DATABASE_URL: url.href });
    const caller = lab.caller(server.url);
    contestants.push({ name, pids: pidsOf(server), run: () => caller.start('refund') });
  }
  return contestants;
}

async function round(
  lab: Lab,
  stack: DevStack,
  { name, pids, run }: Contestant,
  scale: number,
): Promise<Sample> {
  const database = pidsOf(stack.postgres);
  // A process that has been idle through the others' turns is slow at first.
  await applyLoad(run, { atOnce: AT_ONCE, seconds: 2 * scale });
  await lab.seen();
  const [ownBefore, databaseBefore] = [cpuMs(pids), cpuMs(database)];
  const busy = await applyLoad(run, { atOnce: AT_ONCE, seconds: 4 * scale });
  const ownMs = (cpuMs(pids) - ownBefore) / busy.runs;
  const databaseMs = (cpuMs(database) - databaseBefore) / busy.runs;
  const memory = memoryMb(pids);
  const { calls } = await lab.seen();
  if (calls !== busy.runs * REFUND_STAGES.length) {
    throw new Error(`${name} made ${calls} calls in ${busy.runs} runs`);
  }
  const lone = await applyLoad(run, { atOnce: 1, seconds: 1.5 * scale });
  const [p50, p99] = [median(lone.latenciesMs), quantile(busy.latenciesMs, 0.99)];
  return { rate: busy.perSecond, p50, p99, ownMs, databaseMs, memory };
}

export const peers: BenchScenario = {
  about: 'Three tool calls and a model call, beside LangGraph, DBOS and one bare commit a step',
  measure: (scale) =>
    Lab.use(async (lab) => {
      installPeers();
      const stack = await lab.stack();
      const contestants = await contestantsIn(lab, stack);
      for (const { run } of contestants)
        await applyLoad(run, { atOnce: AT_ONCE, runs: WARM_UP_RUNS * scale });
      const samples = await interleave(contestants, ROUNDS, (each) =>
        round(lab, stack, each, scale),
      );

      const results = contestants.map(({ name }, index) => {
        const all = (key: keyof Sample): number[] => samples[index]?.map((s) => s[key]) ?? [];
        return { name, all, rate: median(all('rate')), p50: median(all('p50')) };
      });
      const [http, grpc, langGraph, dbos] = results;
      if (!http || !grpc || !langGraph || !dbos) throw new Error('a contestant is missing');

      return {
        rows: results.map(({ name, all, rate, p50 }): Row => ({
          engine: name,
          'runs/s': rate,
          range: rangeOf(all('rate')),
          '× LangGraph': rate / langGraph.rate,
          'p99 ms, 32': median(all('p99')),
          'p50 ms, alone': p50,
          'CPU ms': median(all('ownMs')),
          'Postgres CPU ms': median(all('databaseMs')),
          MB: median(all('memory')),
        })),
        chart: 'runs/s',
        targets: [http, grpc].flatMap(({ name, rate, p50 }) => [
          atLeast(`${name}: runs/s over LangGraph's`, rate / langGraph.rate, 3),
          atLeast(`${name}: runs/s over DBOS's`, rate / dbos.rate, 2.5),
          atMost(`${name}: p50 over LangGraph's`, p50 / langGraph.p50, 1),
        ]),
      };
    }),
};
