import { createWriteStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { Command, InvalidArgumentError } from 'commander';
import { PROMISES } from './promises';
import { formatReport, passed, reportOn } from './report';
import { runTrial } from './trial';

function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .description(
    'Breaks a loaded stack on a seeded schedule, then checks its histories and a ledger.',
  )
  .option('--short', '500 runs and 8 faults, about a minute')
  .option('--runs <count>', 'how many runs to start (default: 10000)', count)
  .option('--faults <count>', 'how many processes to kill, freeze or restart (default: 100)', count)
  .option('--seed <number>', 'decides the faults, the routes and the lost replies', count, 1)
  .option('--log <file>', 'write what the processes log')
  .option(
    '--evidence <file>',
    'write the history and ledger entries of each run that broke a promise',
  )
  .option('--json', 'print the report as JSON')
  .parse()
  .opts<{
    short?: true;
    runs?: number;
    faults?: number;
    seed: number;
    log?: string;
    evidence?: string;
    json?: true;
  }>();

const log = options.log ? createWriteStream(options.log) : undefined;
const trial = await runTrial({
  runs: options.runs ?? (options.short ? 500 : 10_000),
  faults: options.faults ?? (options.short ? 8 : 100),
  seed: options.seed,
  onProgress: (line) => console.error(`${Math.round(process.uptime())} s: ${line}`),
  onOutput: (name, line) => log?.write(`${name} ${line}\n`),
});

if (options.evidence) {
  const checks = Object.values(PROMISES);
  const broken = trial.evidence.filter((each) => checks.some((check) => [...check(each)].length));
  await writeFile(options.evidence, JSON.stringify(broken, undefined, 2));
}
const report = reportOn(trial);
console.log(options.json ? JSON.stringify(report, undefined, 2) : formatReport(report));
process.exitCode = passed(report) ? 0 : 1;
