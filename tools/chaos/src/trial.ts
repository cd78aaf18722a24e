import { createPublicKey } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type DevStack, OPERATOR, startDevStack } from '@interlock/dev-stack';
import pLimit from 'p-limit';
import { Approvers } from './approvers';
import { ApiCaller } from './caller';
import { type Chance, seeded } from './chance';
import { Clerk, type People } from './clerk';
import type { JobEvidence } from './evidence';
import { type Fault, FaultInjector, schedule } from './faults';
import { readHistory } from './history';
import { type Job, newJob } from './job';
import { Ledger } from './ledger';
import { DEFINITIONS } from './routes';
import { Sender } from './sender';
import { findTickRuns, tickJobs } from './ticks';
import { SENDER_CLAIM } from './waiting-routes';

export interface TrialOptions {
  readonly runs: number;
  readonly faults: number;
  readonly seed: number;
  readonly onProgress: (line: string) => void;
  readonly onOutput?: (name: string, line: string) => void;
}

export interface Trial {
  readonly evidence: JobEvidence[];
  readonly faults: readonly Fault[];
  readonly lostReplies: number;
  /** Processes that exited without an injected fault. */
  readonly deaths: string[];
}

const FAULT_GAP_MS = 3500;
const JOBS_AT_ONCE = 1000;
/** A run is stuck when nothing has ended for this long, with every process back. */
const PATIENCE_MS = 60_000;

/** Puts a stack of two runtimes under load and faults, and gathers what everyone saw. */
export async function runTrial(options: TrialOptions): Promise<Trial> {
  const chance = seeded(options.seed);
  const injector = new FaultInjector();
  const ledger = new Ledger(chance, () => injector.mayHoldRequests);
  const folder = await mkdtemp(join(tmpdir(), 'interlock-chaos-'));
  const deaths: string[] = [];
  const giveUp = new AbortController();
  let stack: DevStack | undefined;
  let progress: NodeJS.Timeout | undefined;

  try {
    const url = await ledger.listen();
    const settings = { services: { ledger: { url } }, models: { default: { url, name: 'any' } } };
    await writeFile(join(folder, 'interlock.yaml'), JSON.stringify(settings));
    stack = await startDevStack({
      dataDir: join(folder, 'data'),
      settingsFile: join(folder, 'interlock.yaml'),
      runtimes: 2,
      onOutput(name, line) {
        injector.onLogLine(name, line);
        options.onOutput?.(name, line);
      },
      onDeath: (name, how) => deaths.push(`${name} (${how})`),
    });
    await stack.apply([{ path: 'chaos.yaml', text: DEFINITIONS }]);
    const appliedAt = Date.now();

    const jobs = Array.from({ length: options.runs }, (_, id) => newJob(id, chance));
    const ended = (): number => jobs.filter((job) => job.status).length;
    progress = setInterval(() => {
      options.onProgress(`${ended()} runs ended, ${injector.played.length} faults played`);
    }, 15_000);

    const clerk = new Clerk(await peopleOf(stack, chance, giveUp.signal), ledger, chance);
    const load = offer(jobs, clerk, () => injector.played.length, options.faults, giveUp.signal);
    await injector.play(stack, schedule(options.faults, chance), {
      gapMs: FAULT_GAP_MS,
      hasKeptUp: () =>
        clerk.accepted / jobs.length >= (injector.played.length - 2) / (options.faults + 1),
      hasCallsInFlight: () => ledger.working >= 10,
    });
    await untilDoneOrStalled(load, ended);
    giveUp.abort(new Error(`nothing ended for ${PATIENCE_MS / 1000} s`));
    await load;
    await injector.stop();
    clearInterval(progress);

    options.onProgress('following the runs of the schedules');
    const ticks = tickJobs(appliedAt, Date.now());
    await followTicks(stack, ticks, ledger, chance);

    options.onProgress('reading the histories');
    const evidence = await gather(stack, [...jobs, ...ticks], ledger);
    const faults = [...injector.played, ...injector.atTicks];
    return { evidence, faults, lostReplies: ledger.lostReplies, deaths };
  } finally {
    giveUp.abort();
    clearInterval(progress);
    ledger.close();
    await stack?.stop();
    await rm(folder, { recursive: true, force: true });
  }
}

async function peopleOf(stack: DevStack, chance: Chance, signal: AbortSignal): Promise<People> {
  const as = async (...identity: Parameters<DevStack['token']>): Promise<ApiCaller> =>
    new ApiCaller(stack.url, await stack.token(...identity), signal);
  const approvers = new Map<string, ApiCaller>();
  for (const sub of ['approver-a', 'approver-b']) {
    approvers.set(sub, await as({ sub, human: true, roles: ['approver'] }));
  }
  const operator = await as(OPERATOR);
  const network = await as({ sub: 'network', claims: [SENDER_CLAIM] });
  return {
    teller: await as({ sub: 'teller-1' }),
    approvers: new Approvers(approvers, chance),
    operator,
    sender: new Sender(network, operator, chance),
  };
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

async function untilDoneOrStalled(load: Promise<void>, ended: () => number): Promise<void> {
  const done = load.then(() => true);
  for (let before = -1; ended() > before;) {
    before = ended();
    if (await Promise.race([done, sleep(PATIENCE_MS, false, { ref: false })])) return;
  }
}

async function followTicks(
  stack: DevStack,
  ticks: readonly Job[],
  ledger: Ledger,
  chance: Chance,
): Promise<void> {
  const people = await peopleOf(stack, chance, AbortSignal.timeout(6 * PATIENCE_MS));
  await findTickRuns(people.operator, ticks);
  const clerk = new Clerk(people, ledger, chance);
  await pLimit(32).map(ticks, (job) => clerk.finish(job));
}

async function gather(
  stack: DevStack,
  jobs: readonly Job[],
  ledger: Ledger,
): Promise<JobEvidence[]> {
  const token = await stack.token(OPERATOR);
  const key = createPublicKey(stack.keys.auditKey).export({ type: 'spki', format: 'pem' });
  return pLimit(16).map(jobs, async (job) => {
    const auditor = new ApiCaller(stack.url, token, AbortSignal.timeout(PATIENCE_MS));
    const unread = (error: Error): JobEvidence['history'] => ({
      entries: [],
      damage: [error.message],
    });
    const history = job.runId
      ? await readHistory(auditor, job.runId, String(key)).catch(unread)
      : unread(new Error('no run'));
    return { job, history, ledger: ledger.entriesOf(job.id) };
  });
}
