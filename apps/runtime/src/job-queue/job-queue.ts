import { whilePostgresRestarts } from '@interlock/postgres';
import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import type { Job, JobAttempt as BossAttempt, PgBoss } from 'pg-boss';
import { v5 as derivedId } from 'uuid';
import { Clock } from '../clock/clock';
import { Database } from '../database/database';
import { createBoss, startBoss } from './create-boss';
import type {
  BatchJob,
  DeliveryJob,
  FetchedJob,
  FetchedRunJob,
  JobAttempt,
  MinuteJob,
  RunJob,
} from './jobs';
import {
  BATCH_QUEUE,
  CALLBACK_QUEUE,
  CONTINUED,
  JOB_NOW,
  JOB_SCHEMA,
  MINUTE_QUEUE,
  QUEUE_OPTIONS,
  type QueueName,
  RUN_QUEUE,
  TIMER_QUEUE,
} from './queues';

// pg-boss counts a fetch as a new attempt only if the job has `started_on`.
const PUT_BACK = `
  UPDATE ${JOB_SCHEMA}.job
  SET state = 'retry', started_on = NULL, heartbeat_on = NULL, start_after = ${JOB_NOW} + interval '3s'
  WHERE name = '${RUN_QUEUE}' AND id = $1 AND retry_count = $2 AND state = 'active'`;

const fromBoss = <Data>({ id, retryCount, data, groupId }: Job<Data>): FetchedJob<Data> => ({
  jobId: id,
  attempt: retryCount,
  data,
  routeKey: groupId ?? '',
});

const toBoss = ({ jobId, attempt }: JobAttempt): BossAttempt => ({
  id: jobId,
  retryCount: attempt,
});

/** What the runtime does with jobs after a commit has stored them. */
@Injectable()
export class JobQueue implements OnModuleInit {
  private readonly boss: PgBoss;

  constructor(
    @Inject(Database) private readonly db: Database,
    @Inject(Clock) clock: Clock,
  ) {
    this.boss = createBoss(db, clock, { hasCron: true });
  }

  onModuleInit(): Promise<void> {
    return whilePostgresRestarts(async () => {
      await startBoss(this.boss);
      await this.boss.createQueue(MINUTE_QUEUE, QUEUE_OPTIONS[MINUTE_QUEUE]);
      await this.boss.createQueue(BATCH_QUEUE, QUEUE_OPTIONS[BATCH_QUEUE]);
      await this.boss.schedule(MINUTE_QUEUE, '* * * * *');
    });
  }

  close(): Promise<void> {
    return this.boss.stop();
  }

  /**
   * Takes due jobs from the run queue, except those of the routes with these keys. Continued jobs come
   * first, and then the oldest. With `isContinued`, it takes only those jobs, or only the others.
   */
  async fetchRunJobs(
    batchSize: number,
    skippedRoutes: string[],
    isContinued?: boolean,
  ): Promise<FetchedRunJob[]> {
    const jobs = await this.boss.fetch<RunJob>(RUN_QUEUE, {
      batchSize,
      ignoreGroups: skippedRoutes,
      includeMetadata: true,
      ...(isContinued === true && { minPriority: CONTINUED }),
      ...(isContinued === false && { maxPriority: CONTINUED - 1 }),
    });
    return jobs.map((job) => ({ ...fromBoss(job), isContinued: job.priority >= CONTINUED }));
  }

  async fetchCallbacks(batchSize: number): Promise<FetchedJob<object>[]> {
    return (await this.boss.fetch<object>(CALLBACK_QUEUE, { batchSize })).map(fromBoss);
  }

  async fetchMinuteJobs(): Promise<MinuteJob[]> {
    const jobs = await this.boss.fetch(MINUTE_QUEUE, { batchSize: 100, includeMetadata: true });
    return jobs.map((job) => ({ ...fromBoss(job), sentAt: job.createdOn.getTime() }));
  }

  async fetchBatchJob(): Promise<FetchedJob<BatchJob> | undefined> {
    return (await this.boss.fetch<BatchJob>(BATCH_QUEUE)).map(fromBoss)[0];
  }

  /** The new job's id is made from that of `last`, so a turn that is repeated sends no second job. */
  async continueBatch(last: JobAttempt, next: BatchJob, delaySeconds: number): Promise<void> {
    const id = derivedId('next', last.jobId);
    await this.boss.send(BATCH_QUEUE, next, { id, startAfter: delaySeconds });
  }

  /** The job is kept for a while, so that its id stays taken. */
  async completeBatchJob(job: JobAttempt): Promise<void> {
    await this.boss.complete(BATCH_QUEUE, [toBoss(job)]);
  }

  /** The first time after `after` that a cron expression names, in UTC. */
  nextOccurrence(cron: string, after: number): number {
    const [next] = this.boss.previewSchedule(cron, { from: new Date(after), count: 1 });
    if (!next) throw new Error(`the cron expression ${cron} has no next occurrence`);
    return next.getTime();
  }

  async continueDelivery(rest: DeliveryJob): Promise<void> {
    await this.boss.send(RUN_QUEUE, rest, { priority: CONTINUED });
  }

  /**
   * Moves due jobs from the timer queue to the run queue, and returns how many. A job keeps its id, so
   * a move that is repeated after a crash makes no second job. `onQueued` is called once they can be fetched.
   */
  async promoteDueTimers(batchSize: number, onQueued: () => void): Promise<number> {
    const due = await this.boss.fetch<RunJob>(TIMER_QUEUE, { batchSize });
    if (due.length === 0) return 0;
    await this.boss.insert(
      RUN_QUEUE,
      due.map(({ id, data, groupId }) => ({
        id,
        data,
        priority: CONTINUED,
        group: { id: groupId ?? '' },
      })),
    );
    onQueued();
    await this.boss.deleteJob(TIMER_QUEUE, due);
    return due.length;
  }

  /** Returns the ids of the jobs that are still on these attempts. */
  async heartbeat(jobs: readonly JobAttempt[]): Promise<Set<string>> {
    if (jobs.length === 0) return new Set();
    return new Set((await this.boss.touch(RUN_QUEUE, jobs.map(toBoss))).settled);
  }

  async delete(queue: QueueName, jobs: readonly JobAttempt[]): Promise<void> {
    if (jobs.length > 0) await this.boss.deleteJob(queue, jobs.map(toBoss));
  }

  /** Ends these attempts. The jobs can be fetched again after the queue's retry delay, if it has one. */
  async fail(queue: QueueName, jobs: readonly JobAttempt[]): Promise<void> {
    if (jobs.length > 0) await this.boss.fail(queue, jobs.map(toBoss));
  }

  /**
   * Returns a job to the run queue without using up an attempt, because a new attempt counts as a crash
   * of its run. The job is due again in 3 s, so that this replica does not fetch it in a tight loop.
   */
  async putBack({ jobId, attempt }: JobAttempt): Promise<void> {
    await this.db.query(PUT_BACK, [jobId, attempt]);
  }

  /** Fails the active jobs that have expired. Without a queue, does that and the maintenance for all. */
  supervise(queue?: QueueName): Promise<void> {
    return this.boss.supervise(queue);
  }
}
