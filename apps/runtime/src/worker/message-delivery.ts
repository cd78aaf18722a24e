import { childEnded, hasEnded } from '@interlock/interpreter';
import { log, ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import type { RunCommand } from '../driver/command';
import { RunDrivers } from '../driver/run-drivers';
import { type JobAttempt, JobQueue, type RunMessage } from '../job-queue';
import { leaveJob } from '../leases/leave-job';
import type { PendingCommit } from '../runs/pending-commit';
import { RunReader } from '../runs/run-reader';
import { ALL_NAMESPACES } from '../store/scope';
import { UnsupportedData } from '../store/unsupported-data';
import { PARK_AT } from './quarantine';
import { RunParker } from './run-parker';

/** Applies the messages between parents and children to the runs that receive them. */
@Injectable()
export class MessageDelivery {
  constructor(
    @Inject(JobQueue) private readonly queue: JobQueue,
    @Inject(RunReader) private readonly reader: RunReader,
    @Inject(RunDrivers) private readonly drivers: RunDrivers,
    @Inject(RunParker) private readonly parker: RunParker,
  ) {}

  /** Resolves to whether the job is done. If not, it gets no heartbeat, and so is fetched again. */
  async deliver(job: JobAttempt, message: RunMessage): Promise<boolean> {
    const { run } = message;
    try {
      if (job.attempt > 2 * PARK_AT) await this.parker.parkUnread(run);
      else await this.drivers.submit(ALL_NAMESPACES, run, this.commandOf(message));
      return true;
    } catch (err) {
      if (err instanceof ServiceError && err.code === 'NOT_FOUND') return true;
      if (err instanceof UnsupportedData) await leaveJob(this.queue, job, run, err);
      else log.warn({ err, run_id: run }, 'a message to a run will be delivered again');
      return false;
    }
  }

  private commandOf(message: RunMessage): RunCommand {
    switch (message.kind) {
      case 'cancel':
        return {
          isCancel: true,
          apply: (pending) => void pending.apply({ type: 'cancel_requested', at: pending.at }),
        };
      case 'child_ended':
        return { apply: (pending) => this.recordChildEnd(pending, message.child) };
    }
  }

  /** Does nothing unless the parent waits for this child and the child has ended. */
  private async recordChildEnd(parent: PendingCommit, id: string): Promise<void> {
    const call = parent.run.calls.find(({ child, status }) => child === id && status === 'sent');
    const child = call && (await this.reader.read(parent.route.namespace, id));
    if (!child || !hasEnded(child.run)) return;
    this.reader.forget(id);
    parent.apply(childEnded(child.run, call.id, parent.at));
  }
}
