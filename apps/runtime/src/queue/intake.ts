import { setTimeout as sleep } from 'node:timers/promises';
import { log, ServiceError } from '@interlock/service';
import type { Job, PgBoss } from 'pg-boss';
import { collectChild } from '../runs/children';
import type { Engine } from '../runs/engine';
import { KEEPS_CRASHING, parkUnread } from '../runs/park';
import { NotUnderstood } from '../store/not-understood';
import { fence, setStrikes } from '../store/run-row';
import type { Claim } from './holdings';
import { leaveJob } from './leave-job';
import { PARK_AT, Quarantine } from './quarantine';
import { RUN_QUEUE, type RunJob } from './queues';

const PAUSE_MS = 50;

/** A slow step must not keep other suspects waiting for its whole length. */
const SUSPECT_MS = 30_000;

type Message = Exclude<RunJob, { kind: 'drive' }>;

/** Turns fetched jobs into work. A job that fails here misses its heartbeat, and so comes again. */
export class Intake {
  /** Fetched, and not yet with a driver. */
  private readonly arriving = new Set<Claim>();
  private readonly quarantine = new Quarantine();

  constructor(
    private readonly boss: PgBoss,
    private readonly engine: Engine,
  ) {}

  /** Resolves once the messages are delivered. The runs go on by themselves. */
  async accept(jobs: readonly Job<RunJob>[]): Promise<void> {
    const delivered: Job<RunJob>[] = [];
    const accept = async (job: Job<RunJob>): Promise<void> => {
      const { data } = job;
      if (data.kind === 'drive') return void this.arrive(job, data.run, data.bytes);
      try {
        await this.deliver(data, job.retryCount);
        delivered.push(job);
      } catch (err) {
        if (err instanceof ServiceError && err.code === 'NOT_FOUND') delivered.push(job);
        else if (err instanceof NotUnderstood) await leaveJob(this.engine.db, job, data.run, err);
        else log.warn({ err, run_id: data.run }, 'a message to a run will be delivered again');
      }
    };
    await Promise.all(jobs.map(accept));
    if (delivered.length > 0) await this.boss.deleteJob(RUN_QUEUE, delivered);
  }

  /** Lets another replica fetch at once the jobs that have no driver here yet. */
  async handBack(): Promise<void> {
    const claims = [...this.arriving];
    this.arriving.clear();
    for (const claim of claims) this.engine.holdings.drop(claim);
    if (claims.length > 0) await this.boss.fail(RUN_QUEUE, claims);
  }

  private async deliver(message: Message, retryCount: number): Promise<void> {
    const { engine } = this;
    if (retryCount > 2 * PARK_AT) return parkUnread(engine, message.run);
    await engine.driverOf(message.run).submit(
      async (draft) => {
        if (message.kind === 'cancel') draft.apply({ type: 'cancel_requested', at: draft.at });
        else await collectChild(draft, message.child, engine.reader);
      },
      { cancels: message.kind === 'cancel' },
    );
  }

  private async arrive(
    { id, retryCount, groupId }: Job,
    run: string,
    bytes: number,
  ): Promise<void> {
    const { drivers, holdings } = this.engine;
    const claim = { id, retryCount, route: groupId ?? '', bytes: 0, confirmedAt: 0 };
    holdings.add(claim);
    this.arriving.add(claim);
    try {
      const driver = drivers.get(run);
      if (driver?.claim?.id === id && (await driver.renew(retryCount))) return;
      if (retryCount === 0) await this.adopt(claim, run, bytes, false);
      else await this.takeOver(claim, run, bytes);
    } catch (err) {
      if (err instanceof NotUnderstood) await leaveJob(this.engine.db, claim, run, err);
      else log.warn({ err, run_id: run }, 'a run could not be taken up, and will be fetched again');
    } finally {
      this.arriving.delete(claim);
      if (drivers.get(run)?.claim !== claim) holdings.drop(claim);
    }
  }

  /** The fence and the strike are stored before the run is even read, since that may be what kills. */
  private async takeOver(claim: Claim, run: string, bytes: number): Promise<void> {
    const { db, lookout, drivers } = this.engine;
    const strikes = await fence(db, run, claim.id, claim.retryCount);
    if (strikes === undefined) return this.engine.discard(claim);
    if (strikes > PARK_AT + 1) return parkUnread(this.engine, run);
    const leave = await this.quarantine.enter(strikes);
    try {
      if (!this.arriving.has(claim)) return;
      await setStrikes(db, run, strikes + 1);
      log.info({ run_id: run, strikes: strikes + 1 }, 'taking over a run');
      await this.adopt(claim, run, bytes, strikes >= PARK_AT);
      const snapshot = strikes > 0 && drivers.get(run)?.snapshot;
      if (!snapshot) return;
      await lookout.until(snapshot, ({ row }) => row.strikes === 0 || row.job !== claim.id, {
        ms: SUSPECT_MS,
      });
    } catch (error) {
      if (error instanceof NotUnderstood) await setStrikes(db, run, strikes);
      throw error;
    } finally {
      leave();
    }
  }

  private async adopt(claim: Claim, run: string, bytes: number, parks: boolean): Promise<void> {
    const { engine } = this;
    while (this.arriving.has(claim) && !engine.holdings.canLoad(claim.route)) await sleep(PAUSE_MS);
    if (!this.arriving.delete(claim)) return;
    engine.holdings.resize(claim, bytes);
    const isAdopted = await engine.driverOf(run).adopt(claim, parks ? KEEPS_CRASHING : undefined);
    if (!isAdopted) engine.discard(claim);
  }
}
