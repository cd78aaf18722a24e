import { createWriteStream, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { Command, InvalidArgumentError } from 'commander';
import { PROMISES } from './promises';
import { addReports, type ChaosReport, formatReport, passed, reportOn } from './report';
import { RESTORE_PROMISES } from './restore-promises';
import { runTrial } from './trial';

const atLeast =
  (least: number) =>
  (text: string): number => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} up.`);
  };

const options = new Command('npm run chaos --')
  .description(
    'Breaks a loaded stack on a seeded schedule, then checks its histories and a ledger.',
  )
  .option('--short', '500 runs and 8 faults')
  .option('--runs <count>', 'how many runs the steady load starts (default: 10000)', atLeast(1))
  .option(
    '--faults <count>',
    'how many processes to kill, freeze or restart (default: 100)',
    atLeast(1),
  )
  .option(
    '--overloads <count>',
    'how many bursts, stream hogs and hung endpoints (default: 9)',
    atLeast(0),
  )
  .option('--upgrade-from <commit|folder>', 'begin on this build, and roll to the current one')
  .option('--no-restore', 'leave out the restore, which needs pg_dump and pg_restore')
  .option('--seed <number>', 'decides the faults, the routes and the lost replies', atLeast(1), 1)
  .option('--log <file>', 'write what the processes log')
  .option(
    '--evidence <file>',
    'write the history and ledger entries of each run that broke a promise',
  )
  .option('--json', 'print the report as JSON')
  .option('--add <files...>', 'run nothing, and add up these JSON reports')
  .parse()
  .opts<{
    short?: true;
    runs?: number;
    faults?: number;
    overloads?: number;
    upgradeFrom?: string;
    restore: boolean;
    seed: number;
    log?: string;
    evidence?: string;
    json?: true;
    add?: string[];
  }>();

const breaking = <T>(promises: Record<string, (each: T) => Iterable<string>>, all: T[]): T[] =>
  all.filter((each) => Object.values(promises).some((check) => [...check(each)].length > 0));

async function run(): Promise<ChaosReport> {
  const log = options.log ? createWriteStream(options.log) : undefined;
  const size = options.short
    ? { runs: 500, faults: 8, overloads: 3, restoreRounds: 5 }
    : { runs: 10_000, faults: 100, overloads: 9, restoreRounds: 20 };
  const trial = await runTrial({
    runs: options.runs ?? size.runs,
    faults: options.faults ?? size.faults,
    overloads: options.overloads ?? size.overloads,
    restoreRounds: options.restore ? size.restoreRounds : 0,
    upgradeFrom: options.upgradeFrom,
    seed: options.seed,
    onProgress: (line) => console.error(`${Math.round(process.uptime())} s: ${line}`),
    onOutput: (name, line) => log?.write(`${name} ${line}\n`),
  });
  if (options.evidence) {
    const { evidence, restored, overloads } = trial;
    const broken = [
      ...breaking(PROMISES, evidence),
      ...breaking(RESTORE_PROMISES, restored),
      ...evidence.filter(({ job }) => overloads.hasBrokenPromiseTo(job)),
    ];
    await writeFile(options.evidence, JSON.stringify(broken, undefined, 2));
  }
  return reportOn(trial);
}

const report = options.add
  ? addReports(options.add.map((file) => JSON.parse(readFileSync(file, 'utf8')) as ChaosReport))
  : await run();
console.log(options.json ? JSON.stringify(report, undefined, 2) : formatReport(report));
process.exitCode = passed(report) ? 0 : 1;
