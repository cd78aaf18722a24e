import { once } from 'node:events';
import { hasEnded } from '@interlock/interpreter';
import { log, metrics, ServiceError } from '@interlock/service';
import type { Settings } from '@interlock/settings';
import type { Executors } from '../executors';
import { type Claim, Holdings } from '../queue/holdings';
import { Committer } from '../store/committer';
import { type Database, violates } from '../store/database';
import { Plans } from '../store/plans';
import type { Custody } from '../store/run-row';
import type { JobRow } from '../store/write';
import type { Draft } from './draft';
import { Driver } from './driver';
import { Lookout } from './lookout';
import { sessionBusy } from './memory';
import { RunReader } from './run-reader';
import type { Snapshot } from './snapshot';
import type { Standings } from './standings';
import { writeOf } from './write-of';

/** After the drain time, aborted calls get this long to have their outcomes recorded. */
const LAST_WORDS_MS = 3000;

/** What the engine asks of the job queues. */
export interface JobSide {
  /** A job that nobody holds has been committed. */
  announce(job: JobRow): void;
  /** Deletes a job, unless it has gone on to another attempt. */
  discard(claim: Claim): void;
  /** How many of the route's runs are waiting for a replica. */
  queuedOf(route: string): number;
}

/** The runs that this replica is changing, and what their drivers share. */
export class Engine {
  readonly plans: Plans;
  readonly reader: RunReader;
  readonly committer: Committer;
  readonly holdings: Holdings;
  readonly lookout: Lookout;
  readonly drivers = new Map<string, Driver>();
  jobs?: JobSide;
  isDraining = false;
  private onIdle = (): void => {};

  constructor(
    readonly db: Database,
    readonly executors: Executors,
    readonly standings: Standings,
    private readonly settings: Pick<Settings, 'runtime' | 'callback'>,
  ) {
    this.plans = new Plans(db);
    this.reader = new RunReader(db, this.plans);
    this.committer = new Committer(db);
    this.holdings = new Holdings(settings.runtime.concurrency);
    this.lookout = new Lookout(db, this.reader, this.drivers);
  }

  /** A driver lasts only while it has work, so give it some at once. */
  driverOf(runId: string): Driver {
    let driver = this.drivers.get(runId);
    if (!driver) this.drivers.set(runId, (driver = new Driver(runId, this)));
    return driver;
  }

  retire({ runId, snapshot }: Driver): void {
    this.drivers.delete(runId);
    if (snapshot && !hasEnded(snapshot.run)) this.reader.keep(snapshot);
    else this.reader.forget(runId);
    if (this.drivers.size === 0) this.onIdle();
  }

  /** A new run does not pass those of its route that are queued. */
  mayTake(route: string): boolean {
    return !this.isDraining && this.holdings.hasRoomFor(route) && !this.jobs?.queuedOf(route);
  }

  /** A commit is never abandoned, so new ones are refused while the store takes none. */
  checkAvailable(): void {
    if (!this.committer.isStalled) return;
    throw new ServiceError('UNAVAILABLE', 'The database is unavailable.');
  }

  /** Each route has its own backlog, so that one slow service refuses only the runs that need it. */
  checkRoomFor(route: string): void {
    const { backlog } = this.settings.runtime;
    if ((this.jobs?.queuedOf(route) ?? 0) < backlog) return;
    const why = `${backlog} runs of ${route} are already waiting for a replica (runtime.backlog)`;
    throw new ServiceError('OVERLOADED', `${why}.`);
  }

  discard(claim: Claim): void {
    this.jobs?.discard(claim);
  }

  /** Gives the run as stored, or nothing if another commit came first. */
  async store(draft: Draft, custody: Custody): Promise<Snapshot | undefined> {
    const { row } = draft.base;
    const isSameCustody = custody.job === row.job && custody.attempt === row.attempt;
    if (draft.links.length === 0 && isSameCustody) return draft.base;
    const snapshot = draft.snapshot(custody);
    const write = writeOf(draft, snapshot, this.settings.callback !== undefined);
    try {
      if (!(await this.committer.commit(write))) return undefined;
    } catch (error) {
      // A memory that it recalled was erased in the meantime.
      if (violates(error, 'recollections_source')) return undefined;
      throw violates(error, 'runs_open_turn') ? sessionBusy() : error;
    }
    for (const job of write.jobs) if (!job.claimed) this.jobs?.announce(job);
    for (const stored of [draft, ...draft.children]) report(stored);
    this.lookout.publish(snapshot);
    return snapshot;
  }

  /** Sends nothing new, records each outcome that arrives in time, and hands every job back. */
  async drain(): Promise<void> {
    this.isDraining = true;
    for (const driver of this.drivers.values()) driver.wake();
    if (await this.idleWithin(this.settings.runtime.drain_timeout)) return;
    log.warn({ runs: this.drivers.size }, 'aborting the calls that outlasted the drain time');
    for (const driver of this.drivers.values()) driver.abortCalls();
    await this.idleWithin(LAST_WORDS_MS);
  }

  async idleWithin(ms: number): Promise<boolean> {
    if (this.drivers.size === 0) return true;
    const idle = new Promise<boolean>((resolve) => (this.onIdle = () => resolve(true)));
    return Promise.race([idle, once(AbortSignal.timeout(ms), 'abort').then(() => false)]);
  }
}

function report({ run, stored, route, base: { row } }: Draft): void {
  const ends = hasEnded(run) && !(stored && hasEnded(stored));
  if (stored && !ends) return;
  const fields = { run_id: run.id, route_id: route, trace_id: row.trace?.split('-')[1] };
  if (!stored) {
    metrics.runsStarted.inc({ route });
    log.debug(fields, 'run started');
  }
  if (ends) {
    metrics.runsEnded.inc({ route, status: run.status });
    log.info({ ...fields, status: run.status, code: run.error?.code }, 'run ended');
  }
}
