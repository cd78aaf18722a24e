import type { PgBoss } from 'pg-boss';
import type { Engine, JobSide } from '../runs/engine';
import type { JobRow } from '../store/write';
import type { Callbacks } from './callbacks';
import type { Claim } from './holdings';
import { Intake } from './intake';
import { queuesWithDueJobs, readHealth } from './job-counts';
import { Poller } from './poller';
import { CALLBACK_QUEUE, RUN_QUEUE, type RunJob, TIMER_QUEUE } from './queues';

const BATCH = 128;
const LOOK_MS = 500;
const HEARTBEAT_MS = 1500;

/** After an outage every job looks abandoned, so holders get this long to show otherwise. */
const GRACE_MS = 3500;
/** A shorter gap between heartbeats cannot have let a living replica's job expire. */
const OUTAGE_MS = 7000;

/** pg-boss also needs a pass now and then to rebuild indexes and drop old jobs. */
const UPKEEP_MS = 600_000;

/** This replica's dealings with pg-boss, each in batches: fetches, heartbeats and due timers. */
export class JobKeeper implements JobSide {
  /** Runs that wait for a replica, by route: the last count, corrected by what was seen since. */
  private queued = new Map<string, number>();
  private stale: Claim[] = [];
  private lastSeen = new Set<Claim>();
  private isShortOfRoom = false;
  /** There may be jobs that `queued` does not count: messages, timers, or runs that began elsewhere. */
  private expectsOthers = false;
  private beatAt = -Infinity;
  private steadySince = 0;
  private readonly intake: Intake;
  private abandoned: string[] = [];
  private upkeepAt = performance.now();
  private readonly look = new Poller('looking for jobs', () => this.lookForJobs(), LOOK_MS);
  private readonly heart = new Poller('the heartbeat', () => this.beat(), HEARTBEAT_MS);
  private readonly fetcher = new Poller('fetching runs', () => this.fetchRuns());
  private readonly timers = new Poller('fetching timers', () => this.promoteTimers());
  private readonly supervisor = new Poller('supervising jobs', () => this.supervise());

  constructor(
    private readonly boss: PgBoss,
    private readonly engine: Engine,
    private readonly callbacks?: Callbacks,
  ) {
    this.intake = new Intake(boss, engine);
    engine.jobs = this;
    engine.holdings.onRoom = () => {
      if (this.isShortOfRoom || this.queued.size > 0) this.fetcher.poke();
    };
  }

  start(): void {
    this.look.poke();
    this.heart.poke();
  }

  /** Heartbeats go on, for the runs that are finishing a call. */
  async stopTaking(): Promise<void> {
    const pollers = [this.look, this.fetcher, this.timers, this.supervisor];
    await Promise.all([...pollers.map((poller) => poller.stop()), this.callbacks?.stop()]);
    await this.intake.handBack();
  }

  async stop(): Promise<void> {
    await this.heart.stop();
    await this.boss.stop();
  }

  announce({ name, group_id: route }: JobRow): void {
    if (name === CALLBACK_QUEUE) this.callbacks?.poke();
    if (name !== RUN_QUEUE) return;
    if (route === undefined) return this.fetchOthers();
    this.count(route, 1);
    if (this.engine.holdings.hasRoomFor(route)) this.fetcher.poke();
  }

  discard(claim: Claim): void {
    this.stale.push(claim);
  }

  queuedOf(route: string): number {
    return this.queued.get(route) ?? 0;
  }

  private count(route: string, change: number): void {
    const runs = this.queuedOf(route) + change;
    if (runs > 0) this.queued.set(route, runs);
    else this.queued.delete(route);
  }

  private fetchOthers(): void {
    this.expectsOthers = true;
    this.fetcher.poke();
  }

  private async lookForJobs(): Promise<void> {
    const due = await queuesWithDueJobs(this.engine.db);
    if (due.includes(RUN_QUEUE) || this.queued.size > 0) this.fetchOthers();
    if (due.includes(TIMER_QUEUE)) this.timers.poke();
    if (due.includes(CALLBACK_QUEUE)) this.callbacks?.poke();
  }

  private async fetchRuns(): Promise<boolean> {
    const { holdings } = this.engine;
    const { jobs: room, fullRoutes } = holdings.room();
    const batchSize = Math.min(room, BATCH);
    this.isShortOfRoom = true;
    const { expectsOthers } = this;
    const hasTakers = [...this.queued.keys()].some((route) => holdings.hasRoomFor(route));
    // A fetch past the full routes reads their whole backlog, so it needs a reason.
    if (batchSize === 0 || (holdings.isFull && !expectsOthers && !hasTakers)) return false;
    this.expectsOthers = false;
    const expected = new Map(this.queued);
    const jobs = await this.boss.fetch<RunJob>(RUN_QUEUE, { batchSize, ignoreGroups: fullRoutes });
    const mayBeMore = jobs.length === batchSize;
    this.expectsOthers ||= expectsOthers && mayBeMore;
    if (mayBeMore) for (const { groupId } of jobs) this.count(groupId ?? '', -1);
    else {
      this.isShortOfRoom = fullRoutes.length > 0;
      for (const [route, runs] of expected)
        if (!fullRoutes.includes(route)) this.count(route, -runs);
    }
    await this.intake.accept(jobs);
    return mayBeMore || fullRoutes.some((route) => holdings.hasRoomFor(route));
  }

  /** A due timer joins the other runs under its own id, so doing this twice does no harm. */
  private async promoteTimers(): Promise<boolean> {
    const due = await this.boss.fetch<RunJob>(TIMER_QUEUE, { batchSize: BATCH });
    if (due.length === 0) return false;
    await this.boss.insert(
      RUN_QUEUE,
      due.map(({ id, data, groupId }) => ({ id, data, group: { id: groupId ?? '' } })),
    );
    this.fetchOthers();
    await this.boss.deleteJob(TIMER_QUEUE, due);
    return due.length === BATCH;
  }

  private async beat(): Promise<void> {
    const { db, holdings } = this.engine;
    const began = performance.now();
    // Most claims are gone within one beat, and those need none.
    const claims = [...holdings.claims].filter((claim) => this.lastSeen.has(claim));
    this.lastSeen = new Set(holdings.claims);
    if (claims.length > 0) {
      const touched = new Set((await this.boss.touch(RUN_QUEUE, claims)).settled);
      for (const claim of claims) if (touched.has(claim.id)) claim.confirmedAt = began;
    }
    ({ queued: this.queued, abandoned: this.abandoned } = await readHealth(db));
    if (performance.now() - this.beatAt > OUTAGE_MS) this.steadySince = performance.now();
    this.beatAt = began;
    const isWanted = this.abandoned.length > 0 || began - this.upkeepAt > UPKEEP_MS;
    if (isWanted && began - this.steadySince > GRACE_MS) this.supervisor.poke();
    if (this.stale.length > 0) await this.boss.deleteJob(RUN_QUEUE, this.stale.splice(0));
  }

  private async supervise(): Promise<void> {
    for (const queue of this.abandoned) await this.boss.supervise(queue);
    this.look.poke();
    if (performance.now() - this.upkeepAt < UPKEEP_MS) return;
    this.upkeepAt = performance.now();
    await this.boss.supervise();
  }
}
