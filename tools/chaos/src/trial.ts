import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type DevStack, startDevStack } from '@interlock/dev-stack';
import pLimit from 'p-limit';
import { Cast } from './cast';
import { seeded } from './chance';
import { Clerk } from './clerk';
import { earlierBuild } from './earlier-build';
import { gather, type JobEvidence } from './evidence';
import { type Fault, FaultInjector, schedule } from './faults';
import type { Findings } from './findings';
import { type Job, newJob } from './job';
import { Ledger } from './ledger';
import { BOUNDS, judgeOverloads, OverloadRecord, Overloads } from './overload';
import { RestoreDrill } from './restore';
import type { RestoredEvidence } from './restore-promises';
import { RollingUpgrade } from './rolling-upgrade';
import { DEFINITIONS } from './routes';
import { findTickRuns, tickJobs } from './ticks';
import { waitFor } from './wait-for';

export interface TrialOptions {
  readonly runs: number;
  readonly faults: number;
  readonly overloads: number;
  /** How many runs of each kind the restore has. With 0, there is none. */
  readonly restoreRounds: number;
  /** A commit or a built checkout. */
  readonly upgradeFrom?: string;
  readonly seed: number;
  readonly onProgress: (line: string) => void;
  readonly onOutput?: (name: string, line: string) => void;
}

export interface Trial {
  readonly seed: number;
  readonly evidence: JobEvidence[];
  readonly restored: RestoredEvidence[];
  readonly faults: readonly Fault[];
  readonly overloads: OverloadRecord;
  readonly lostReplies: number;
  /** Processes that exited without an injected fault. */
  readonly deaths: string[];
  /** Those of the upgrade, the overloads and the restore. */
  readonly findings: readonly Findings[];
}

const FAULT_GAP_MS = 3500;
const JOBS_AT_ONCE = 1000;
/** A run is stuck when nothing has ended for this long, with every process back. */
const PATIENCE_MS = 60_000;
/** For following the ticks' runs, and for the restore. */
const PHASE_MS = 15 * PATIENCE_MS;

const settingsFor = (url: string): object => ({
  services: { ledger: { url, concurrency: BOUNDS.callsAtOnce } },
  models: { default: { url, name: 'any' } },
  front_door: { open_requests: BOUNDS.openRequests },
  runtime: { concurrency: BOUNDS.runsAtOnce, backlog: BOUNDS.backlog },
});

/** Puts a stack of two runtimes under load and faults, and gathers what everyone saw. */
export async function runTrial(options: TrialOptions): Promise<Trial> {
  const { seed, upgradeFrom, onProgress } = options;
  const chance = seeded(seed);
  const injector = new FaultInjector();
  const ledger = new Ledger(chance, () => injector.mayHoldRequests);
  const folder = await mkdtemp(join(tmpdir(), 'interlock-chaos-'));
  const deaths: string[] = [];
  let stack: DevStack | undefined;

  try {
    const earlier = upgradeFrom && (await earlierBuild(upgradeFrom, join(folder, 'earlier')));
    const upgrade = earlier ? new RollingUpgrade(earlier) : undefined;
    const settingsFile = join(folder, 'interlock.yaml');
    await writeFile(settingsFile, JSON.stringify(settingsFor(await ledger.listen())));
    stack = await startDevStack({
      dataDir: join(folder, 'data'),
      settingsFile,
      runtimes: 2,
      buildOf: upgrade?.buildOf,
      onOutput(name, line) {
        injector.onLogLine(name, line);
        upgrade?.onLogLine(name, line);
        options.onOutput?.(name, line);
      },
      onDeath: (name, how) => deaths.push(`${name} (${how})`),
    });
    await stack.apply([{ path: 'chaos.yaml', text: DEFINITIONS }]);
    const appliedAt = Date.now();

    onProgress('starting the load');
    const cast = new Cast(stack, ledger, chance, options.runs);
    const jobs = Array.from({ length: options.runs }, (_, id) => newJob(id, chance));
    const overloads = new OverloadRecord();
    const findings = await breakUnderLoad(cast, jobs, injector, upgrade, overloads, options);

    onProgress('following the runs of the schedules');
    const ticks = tickJobs(appliedAt, Date.now());
    await followTicks(cast, ticks);

    onProgress('reading the histories');
    const evidence = await gather(stack, [...jobs, ...cast.extraJobs.splice(0), ...ticks], ledger);
    let restored: RestoredEvidence[] = [];
    if (options.restoreRounds > 0) {
      onProgress('restoring a backup');
      const people = await cast.people(AbortSignal.timeout(PHASE_MS));
      const drill = await new RestoreDrill(cast, people, options.restoreRounds).play();
      findings.push(drill.findings);
      restored = drill.evidence;
      evidence.push(...(await gather(stack, cast.extraJobs, ledger)));
    }
    const faults = [...injector.played, ...injector.atTicks];
    const { lostReplies } = ledger;
    return { seed, evidence, restored, faults, overloads, lostReplies, deaths, findings };
  } finally {
    ledger.close();
    await stack?.stop();
    await rm(folder, { recursive: true, force: true });
  }
}

/** The upgrade comes early among the faults, and the overloads are spread over the rest. */
async function breakUnderLoad(
  cast: Cast,
  jobs: readonly Job[],
  injector: FaultInjector,
  upgrade: RollingUpgrade | undefined,
  seen: OverloadRecord,
  { faults, overloads: overloadCount, onProgress }: TrialOptions,
): Promise<Findings[]> {
  const { stack, ledger, chance } = cast;
  const giveUp = new AbortController();
  const { signal } = giveUp;
  const played = (): number => injector.played.length;
  const ended = (): number => [...jobs, ...cast.extraJobs].filter((job) => job.status).length;
  const progress = setInterval(() => {
    onProgress(`${ended()} runs ended, ${played()} faults played`);
  }, 15_000);
  const findings: Findings[] = [];

  async function upgradeAndOverload(): Promise<void> {
    const untilShare = (share: number): Promise<boolean> =>
      waitFor(() => played() >= Math.floor(faults * share) || signal.aborted, Infinity);
    await untilShare(0.125);
    if (upgrade) findings.push(await upgrade.play(cast, injector, signal));
    const overloads = new Overloads(cast, await cast.people(signal, 2), seen, signal);
    for (let index = 0; index < overloadCount && !signal.aborted; index++) {
      await untilShare(0.125 + (0.75 * index) / overloadCount);
      await overloads.play(index);
    }
    await waitFor(() => jobs.every((job) => job.status ?? job.trouble), Infinity);
    findings.push(judgeOverloads(seen, ledger));
  }

  try {
    const clerk = new Clerk(await cast.people(signal), ledger, chance);
    const load = Promise.all([offer(jobs, clerk, played, faults, signal), upgradeAndOverload()]);
    load.catch(() => undefined); // It is awaited below.
    await injector.play(stack, schedule(faults, chance), {
      gapMs: FAULT_GAP_MS,
      hasKeptUp: () => clerk.accepted / jobs.length >= (played() - 2) / (faults + 1),
      hasCallsInFlight: () => ledger.working >= 10,
    });
    await untilDoneOrStalled(load, ended);
    giveUp.abort(new Error(`nothing ended for ${PATIENCE_MS / 1000} s`));
    await load;
    await injector.stop();
    return findings;
  } finally {
    giveUp.abort();
    clearInterval(progress);
  }
}

/** Spreads the starts evenly over the faults, so that the last fault meets as much load as the first. */
async function offer(
  jobs: readonly Job[],
  clerk: Clerk,
  played: () => number,
  faults: number,
  signal: AbortSignal,
): Promise<void> {
  const perFault = jobs.length / (faults + 1);
  const limit = pLimit(JOBS_AT_ONCE);
  const seen: Promise<void>[] = [];
  let due = Date.now();
  for (const job of jobs) {
    // Half a gap of slack keeps the starts coming when a fault is a little late.
    while (job.id > (played() + 1.5) * perFault && !signal.aborted) {
      await sleep(50);
      due = Date.now();
    }
    due += FAULT_GAP_MS / perFault;
    if (due > Date.now() && !signal.aborted) await sleep(due - Date.now());
    seen.push(limit(() => clerk.see(job)));
  }
  await Promise.all(seen);
}

async function untilDoneOrStalled(load: Promise<unknown>, ended: () => number): Promise<void> {
  const done = load.then(() => true);
  for (let before = -1; ended() > before;) {
    before = ended();
    if (await Promise.race([done, sleep(PATIENCE_MS, false, { ref: false })])) return;
  }
}

async function followTicks(cast: Cast, ticks: readonly Job[]): Promise<void> {
  const people = await cast.people(AbortSignal.timeout(PHASE_MS));
  await findTickRuns(people.operator, ticks);
  const clerk = new Clerk(people, cast.ledger, cast.chance);
  await pLimit(32).map(ticks, (job) => clerk.finish(job));
}
