import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { OPERATOR, packageRoot } from '@interlock/dev-stack';
import { stringify } from 'yaml';
import { atLeast, atMost, type BenchScenario } from '../finding';
import { Lab } from '../lab';
import { applyLoad, interleave, median, timed } from '../load';
import { asText, capability, SHARED, type BenchStage, stageList } from '../routes';
import { memoryMb, pidsOf } from '../usage';

const CLI = join(packageRoot(), 'bin', 'interlock.js');

async function interlock(args: string[], cwd: string, env = {}): Promise<string> {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
  return (await promisify(execFile)(process.execPath, [CLI, ...args], options)).stdout;
}

export const check: BenchScenario = {
  about: '`interlock check` on 1,000 stages with 200 branches, from the start of its process',
  measure: () =>
    Lab.use(async (lab) => {
      const stages = Array.from({ length: 1000 }, (_, index): BenchStage => {
        const cases = { on: `s${index + 1}`, skip: `s${index + 3}`, stop: 'reject' };
        const branch = index % 5 === 0 ? { value: `outputs.s${index}.verdict`, cases } : undefined;
        return { id: `s${index}`, tool: 'narrow', input: { amount: 'goal.amount' }, branch };
      });
      const route = (list: BenchStage[]): object[] =>
        stageList('long', list, { limits: { max_steps: 2000 } });
      const controls = { after: ['narrow'], trusted_inputs: ['amount'] };
      const files = {
        'two short routes': SHARED,
        'and the long one': [...SHARED, ...route(stages)],
        'with controls to prove on 999 stages': [
          ...SHARED,
          capability('guarded', { controls, send: ['amount'] }),
          ...route(stages.map((stage, index) => (index ? { ...stage, tool: 'guarded' } : stage))),
        ],
      };
      const folder = await lab.folder();
      for (const [name, documents] of Object.entries(files)) {
        const text = documents.map((document) => stringify(document)).join('---\n');
        await writeFile(join(folder, `${name}.yaml`), text);
      }
      const names = Object.keys(files);
      const samples = await interleave(names, 11, (name) =>
        timed(() => interlock(['check', `${name}.yaml`], folder)),
      );
      const rows = names.map((file, index) => ({ file, ms: median(samples[index] ?? []) }));
      return {
        rows,
        targets: rows.slice(1).map(({ file, ms }) => atMost(`${file}, ms`, ms, 1000)),
      };
    }),
};

export const replay: BenchScenario = {
  about: '`interlock replay` over 10,000 real runs, and over a tenth of them',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack();
      const teller = await lab.as(stack);
      const folder = await lab.folder();
      await writeFile(join(folder, 'candidate.yaml'), asText(SHARED));
      const env = { INTERLOCK_URL: stack.url, INTERLOCK_TOKEN: await stack.token(OPERATOR) };
      const args = ['replay', 'refund', '--against', 'candidate.yaml', '--json'];

      const rows = [];
      let stored = 0;
      for (const runs of [1000 * scale, 10_000 * scale]) {
        stored += (
          await applyLoad(() => teller.start('refund'), { atOnce: 32, runs: runs - stored })
        ).runs;
        await stack.runtimes[0]?.restart(); // Its peak memory is then the replay's alone.
        let replayed = 0;
        const ms = await timed(async () => {
          replayed = (JSON.parse(await interlock(args, folder, env)) as { runs: number }).runs;
        });
        const peak = memoryMb(pidsOf(...stack.runtimes), 'VmHWM');
        rows.push({ runs: replayed, seconds: ms / 1000, 'runtime, peak MB': peak });
      }
      const [few, all] = rows;
      if (!few || !all) throw new Error('a replay is missing');
      return {
        rows,
        targets: [
          atLeast('runs replayed', all.runs, stored),
          atMost('seconds', all.seconds, 20),
          atMost(
            'memory for ten times the runs',
            all['runtime, peak MB'] / few['runtime, peak MB'],
            1.25,
          ),
        ],
      };
    }),
};

/** Runs `interlock dev` until `visit` is done. Gives the time until it was ready. */
async function withDev(folder: string, visit?: (url: string) => Promise<void>): Promise<number> {
  const start = performance.now();
  const args = [CLI, 'dev', 'examples', '--port', '0', '--grpc-port', '0'];
  const dev = spawn(process.execPath, args, { cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(dev, 'exit');
  try {
    for await (const line of createInterface({ input: dev.stdout })) {
      const url = /^ready (\S+)/.exec(line)?.[1];
      if (!url) continue;
      const readyMs = performance.now() - start;
      await visit?.(url);
      return readyMs;
    }
    throw new Error('interlock dev ended before it was ready');
  } finally {
    dev.stdout.resume();
    dev.kill();
    await ended;
  }
}

export const dev: BenchScenario = {
  about: '`interlock dev` on the examples: until it is ready, and until a saved edit is live',
  measure: () =>
    Lab.use(async (lab) => {
      const folder = await lab.folder();
      await cp(join(packageRoot(), 'examples'), join(folder, 'examples'), { recursive: true });
      const file = join(folder, 'examples', 'deploy_pipeline', 'route.yaml');
      const original = await readFile(file, 'utf8');

      const edits: number[] = [];
      const firstMs = await withDev(folder, async (url) => {
        const token = await interlock(['token', '--sub', 'teller-1'], folder);
        const caller = lab.caller(url, token.trim());
        for (const mark of ['One', 'Two', 'Three', 'Four', 'Five'].map((word) => `Edit${word}`)) {
          await writeFile(file, original.replace('description: ', `description: ${mark} `));
          const start = performance.now();
          while (!JSON.stringify(await caller.json('/v1/routes')).includes(mark)) {
            if (performance.now() - start > 30_000) throw new Error('an edit never went live');
            await sleep(20);
          }
          edits.push(performance.now() - start);
          await sleep(500);
        }
      });
      const readyMs = median([await withDev(folder), await withDev(folder), await withDev(folder)]);
      return {
        rows: [
          { until: 'ready, on a new data folder', ms: firstMs },
          { until: 'ready, on an existing one', ms: readyMs },
          { until: 'a saved edit is live', ms: median(edits) },
        ],
        targets: [atMost('ready, ms', readyMs, 5000), atMost('edit, ms', median(edits), 1000)],
      };
    }),
};
