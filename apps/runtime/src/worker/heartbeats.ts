import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { JobQueue, type QueueName, QueueProbes, RUN_QUEUE } from '../job-queue';
import type { Lease } from '../leases/lease';
import { Leases } from '../leases/leases';
import { QueuedRuns } from '../leases/queued-runs';
import { JobFetcher } from './job-fetcher';
import { Poller } from './poller';

const HEARTBEAT_MS = 1500;

/** After an outage every lease looks expired, so the replicas get this long to send a heartbeat. */
const GRACE_MS = 3500;
/** A longer gap between our own heartbeats counts as an outage. A shorter one cannot make a lease expire. */
const OUTAGE_MS = 7000;

/** The queue also needs a pass of its supervisor now and then, to rebuild indexes and drop old jobs. */
const MAINTENANCE_MS = 600_000;

/** Keeps this replica's leases alive, and has the queue expire those of replicas that have stopped. */
@Injectable()
export class Heartbeats implements OnApplicationBootstrap {
  private heldAtLastBeat = new Set<Lease>();
  private lastBeatAt = -Infinity;
  private outageEndedAt = 0;
  private maintainedAt = performance.now();
  private queuesWithExpiredJobs: QueueName[] = [];
  private readonly beater = new Poller('the heartbeat', () => this.beat(), HEARTBEAT_MS);
  private readonly supervisor = new Poller('supervising jobs', () => this.supervise());

  constructor(
    @Inject(JobQueue) private readonly queue: JobQueue,
    @Inject(QueueProbes) private readonly probes: QueueProbes,
    @Inject(Leases) private readonly leases: Leases,
    @Inject(QueuedRuns) private readonly queued: QueuedRuns,
    @Inject(JobFetcher) private readonly fetcher: JobFetcher,
  ) {}

  onApplicationBootstrap(): void {
    this.beater.trigger();
  }

  /** Heartbeats go on, for the runs that are finishing a call. */
  stopSupervising(): Promise<void> {
    return this.supervisor.stop();
  }

  stop(): Promise<void> {
    return this.beater.stop();
  }

  private async beat(): Promise<void> {
    const { held } = this.leases;
    const began = performance.now();
    // Most leases end between two beats, and those need no heartbeat.
    const leases = [...held].filter((lease) => this.heldAtLastBeat.has(lease));
    this.heldAtLastBeat = new Set(held);
    const confirmed = await this.queue.heartbeat(leases);
    for (const lease of leases) if (confirmed.has(lease.jobId)) lease.confirmedAt = began;

    const { queued, expired } = await this.probes.health();
    this.queued.replace(queued);
    this.queuesWithExpiredJobs = expired;
    if (performance.now() - this.lastBeatAt > OUTAGE_MS) this.outageEndedAt = performance.now();
    this.lastBeatAt = began;
    const isNeeded = expired.length > 0 || began - this.maintainedAt > MAINTENANCE_MS;
    if (isNeeded && began - this.outageEndedAt > GRACE_MS) this.supervisor.trigger();
    await this.queue.delete(RUN_QUEUE, this.leases.takeDiscarded());
  }

  private async supervise(): Promise<void> {
    for (const queue of this.queuesWithExpiredJobs) await this.queue.supervise(queue);
    this.fetcher.probeNow();
    if (performance.now() - this.maintainedAt < MAINTENANCE_MS) return;
    this.maintainedAt = performance.now();
    await this.queue.supervise();
  }
}
