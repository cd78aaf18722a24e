import { log } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../clock/clock';
import { JobQueue, MINUTE_QUEUE } from '../job-queue';
import { Poller } from './poller';

/** Does all that is due by `now`, and resolves to `true` if more is left. Two replicas may do it at once. */
export type MinuteTask = (now: number) => Promise<boolean | void>;

/** Runs tasks on the job that pg-boss's cron sends each minute, which one replica fetches. */
@Injectable()
export class MinuteJobs {
  private readonly tasks = new Map<string, MinuteTask>();
  private readonly poller = new Poller("fetching the minute's job", () => this.runDue());
  private isStopped = false;

  constructor(
    @Inject(Clock) private readonly clock: Clock,
    @Inject(JobQueue) private readonly queue: JobQueue,
  ) {}

  /** Call it from `onModuleInit`, which is before any job is fetched. */
  add(name: string, task: MinuteTask): void {
    this.tasks.set(name, task);
  }

  trigger(): void {
    this.poller.trigger();
  }

  stop(): Promise<void> {
    this.isStopped = true;
    return this.poller.stop();
  }

  private async runDue(): Promise<void> {
    const jobs = await this.queue.fetchMinuteJobs();
    if (jobs.length === 0) return;
    // By this replica's clock, the minute may not have begun yet.
    const now = Math.max(this.clock.now(), ...jobs.map(({ sentAt }) => sentAt));
    const run = async ([name, task]: [string, MinuteTask]): Promise<boolean> => {
      try {
        while (await task(now)) if (this.isStopped) return false;
        return true;
      } catch (err) {
        log.warn({ err }, `${name} failed, and will be tried again`);
        return false;
      }
    };
    const isDone = (await Promise.all([...this.tasks].map(run))).every(Boolean);
    await (isDone ? this.queue.delete(MINUTE_QUEUE, jobs) : this.queue.fail(MINUTE_QUEUE, jobs));
  }
}
