import { log } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import type { RunCommand } from '../driver/command';
import { RunDrivers } from '../driver/run-drivers';
import { type DeliveryJob, type JobAttempt, JobQueue, type WaitCursor } from '../job-queue';
import { leaveJob } from '../leases/leave-job';
import { ALL_NAMESPACES } from '../store/scope';
import { SignalStore } from '../store/signal-store';
import { UnsupportedData } from '../store/unsupported-data';
import { PARK_AT } from './quarantine';
import { RunParker } from './run-parker';

const BATCH = 64;
/** After this many batches the work goes on in a new job, so that a broadcast holds up no other job. */
const ROUNDS = 3;

/** A driver takes a run's stored signals before any command, so the command itself is empty. */
const TAKE_SIGNALS: RunCommand = { apply() {} };

/** `continued` means that a new job has the rest. A job that has `failed` is fetched again. */
export type DeliveryOutcome = 'done' | 'continued' | 'failed';

/**
 * Wakes the runs for which a topic has signals. A job ends only when no wait of the topic can take one,
 * so a signal that one run leaves goes on to the next.
 */
@Injectable()
export class SignalDelivery {
  constructor(
    @Inject(JobQueue) private readonly queue: JobQueue,
    @Inject(SignalStore) private readonly signals: SignalStore,
    @Inject(RunDrivers) private readonly drivers: RunDrivers,
    @Inject(RunParker) private readonly parker: RunParker,
  ) {}

  async deliver(job: JobAttempt, delivery: DeliveryJob): Promise<DeliveryOutcome> {
    try {
      return await this.wakeReceivers(job, delivery);
    } catch (err) {
      log.warn({ err }, 'signals will be delivered again');
      return 'failed';
    }
  }

  private async wakeReceivers(job: JobAttempt, delivery: DeliveryJob): Promise<DeliveryOutcome> {
    const { topic } = delivery;
    let { after } = delivery;
    // A job that keeps failing wakes one run at a time, so that only the run at fault is parked.
    const batch = job.attempt > PARK_AT ? 1 : BATCH;
    const revisions = new Map<string, number>();
    for (let round = 0; round < ROUNDS; round++) {
      const waits = await this.signals.readReceivers(topic, batch, after);
      if (!waits[0] && !after) return 'done';
      if (waits[0] && job.attempt > 2 * PARK_AT) {
        await this.parker.parkUnread(waits[0].run);
        break;
      }
      if (waits[0] && !(await this.wakeAll(job, waits, revisions))) return 'failed';
      after = waits.length === BATCH ? waits.at(-1) : undefined;
    }
    await this.queue.continueDelivery({ kind: 'signals', topic, after });
    return 'continued';
  }

  /** Resolves to whether any run has changed since this job last woke it. */
  private async wakeAll(
    job: JobAttempt,
    waits: readonly WaitCursor[],
    revisions: Map<string, number>,
  ): Promise<boolean> {
    let unsupported: { run: string; error: UnsupportedData } | undefined;
    const wake = async ({ run }: WaitCursor): Promise<boolean> => {
      try {
        const { revision } = (await this.drivers.submit(ALL_NAMESPACES, run, TAKE_SIGNALS)).row;
        const hasChanged = revision !== revisions.get(run);
        revisions.set(run, revision);
        return hasChanged;
      } catch (err) {
        if (err instanceof UnsupportedData) unsupported = { run, error: err };
        else log.warn({ err, run_id: run }, 'a signal will be delivered again');
        return false;
      }
    };
    if ((await Promise.all(waits.map(wake))).includes(true)) return true;
    if (unsupported) await leaveJob(this.queue, job, unsupported.run, unsupported.error);
    return false;
  }
}
