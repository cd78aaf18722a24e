import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '@interlock/interpreter';
import { log } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { RunDrivers } from '../driver/run-drivers';
import { type DriveJob, type FetchedJob, JobQueue, RUN_QUEUE } from '../job-queue';
import type { Lease } from '../leases/lease';
import { Leases } from '../leases/leases';
import { leaveJob } from '../leases/leave-job';
import { RunRows } from '../store/run-rows';
import { UnsupportedData } from '../store/unsupported-data';
import { RunWatcher } from '../watcher/run-watcher';
import { PARK_AT, Quarantine } from './quarantine';
import { KEEPS_CRASHING, RunParker } from './run-parker';

const MEMORY_PAUSE_MS = 50;

/** The longest that a run keeps its place in quarantine, so that a slow step does not block the others. */
const QUARANTINE_MS = 30_000;

/** Gives fetched runs to drivers. A job that fails here gets no heartbeat, and so is fetched again. */
@Injectable()
export class RunAdopter {
  /** Fetched, and not yet with a driver. */
  private readonly arriving = new Set<Lease>();
  private readonly quarantine = new Quarantine();

  constructor(
    @Inject(JobQueue) private readonly queue: JobQueue,
    @Inject(RunRows) private readonly rows: RunRows,
    @Inject(Leases) private readonly leases: Leases,
    @Inject(RunDrivers) private readonly drivers: RunDrivers,
    @Inject(RunWatcher) private readonly watcher: RunWatcher,
    @Inject(RunParker) private readonly parker: RunParker,
  ) {}

  async adopt({ jobId, attempt, routeKey }: FetchedJob<unknown>, job: DriveJob): Promise<void> {
    const { run } = job;
    const lease = { jobId, attempt, routeKey, bytes: 0, confirmedAt: 0 };
    this.leases.add(lease);
    this.arriving.add(lease);
    try {
      const driver = this.drivers.find(run);
      if (driver?.lease?.jobId === jobId && (await driver.renew(attempt))) return;
      if (attempt === 0) await this.giveToDriver(lease, job);
      else await this.takeOver(lease, job);
    } catch (err) {
      if (err instanceof UnsupportedData) await leaveJob(this.queue, lease, run, err);
      else log.warn({ err, run_id: run }, 'a run could not be taken up, and will be fetched again');
    } finally {
      this.arriving.delete(lease);
      if (this.drivers.find(run)?.lease !== lease) this.leases.drop(lease);
    }
  }

  /** Lets another replica fetch at once the jobs that have no driver here yet. */
  async releaseArriving(): Promise<void> {
    const leases = [...this.arriving];
    this.arriving.clear();
    for (const lease of leases) this.leases.drop(lease);
    await this.queue.fail(RUN_QUEUE, leases);
  }

  /** The fence and the strike are stored before the run is read, since reading it may crash this replica. */
  private async takeOver(lease: Lease, job: DriveJob): Promise<void> {
    const { run } = job;
    const strikes = await this.rows.fence(run, lease);
    if (strikes === undefined) return this.leases.discard(lease);
    if (strikes > PARK_AT + 1) return this.parker.parkUnread(run);
    const leaveQuarantine = await this.quarantine.enter(strikes);
    try {
      if (!this.arriving.has(lease)) return;
      await this.rows.setStrikes(run, strikes + 1);
      log.info({ run_id: run, strikes: strikes + 1 }, 'taking over a run');
      await this.giveToDriver(lease, job, strikes >= PARK_AT ? KEEPS_CRASHING : undefined);
      const snapshot = strikes > 0 && this.drivers.find(run)?.snapshot;
      if (!snapshot) return;
      await this.watcher.until(
        snapshot,
        ({ row }) => row.strikes === 0 || row.job !== lease.jobId,
        {
          ms: QUARANTINE_MS,
        },
      );
    } catch (error) {
      if (error instanceof UnsupportedData) await this.rows.setStrikes(run, strikes);
      throw error;
    } finally {
      leaveQuarantine();
    }
  }

  private async giveToDriver(
    lease: Lease,
    { run, bytes }: DriveJob,
    parkReason?: Failure,
  ): Promise<void> {
    const { leases, arriving } = this;
    while (arriving.has(lease) && !leases.canLoad(lease.routeKey)) await sleep(MEMORY_PAUSE_MS);
    if (!arriving.delete(lease)) return;
    leases.resize(lease, bytes);
    const isAdopted = await this.drivers.findOrCreate(run).adopt(lease, parkReason);
    if (!isAdopted) leases.discard(lease);
  }
}
