import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@interlock/api';
import type { ApiCaller } from './caller';
import { type Chance, pick } from './chance';
import type { Job, SentSignal } from './job';
import { PAYEES } from './routes';
import { RULING_MS } from './waiting-routes';

/** A signal that races something is sent within this long of it, before or after. */
const RACE_MS = 100;

/** An outside system that sends a job's signals, and records which of them were acknowledged. */
export class Sender {
  constructor(
    private readonly system: ApiCaller,
    private readonly operator: ApiCaller,
    private readonly chance: Chance,
  ) {}

  /** Sends the signals that do not depend on a vote. */
  async sendAll(job: Job, run: RunView): Promise<void> {
    if (job.route === 'dispute') {
      await this.untilFirstRuling(job, run);
      const count = pick([2, 3, 4], this.chance('rulings', job.id));
      for (let number = 1; number <= count; number++) {
        await this.send(job, 'ruled', number, number === count);
      }
    } else if (job.route === 'appeals') {
      await sleep(this.chance('send after', job.id) * 1000);
      await Promise.all(PAYEES.map((_, index) => this.send(job, 'ruled', index + 1)));
    }
  }

  /** Sends a withdrawal with its run's first vote, or once that vote has been answered. */
  async interrupt(job: Job, runId: string, vote: Promise<void>): Promise<void> {
    // The approver too looks at the run first, so the two are level on a machine of any speed.
    const isLate = this.chance('moment', job.id) < 0.3;
    await (isLate ? vote : this.operator.read(`/v1/runs/${runId}`));
    await sleep(this.chance('send after', job.id) ** 3 * RACE_MS);
    await this.send(job, 'withdrawn', 1);
  }

  private async untilFirstRuling(job: Job, run: RunView): Promise<void> {
    const moment = pick(['before', 'during', 'around', 'after'], this.chance('moment', job.id));
    if (moment === 'before') return;
    if (moment === 'after') return this.untilTimedOut(run);
    const offset =
      moment === 'during' ? -RULING_MS / 2 : (2 * this.chance('send after', job.id) - 1) * RACE_MS;
    await sleep(Math.max(0, Date.parse(run.created_at) + RULING_MS + offset - Date.now()));
  }

  /** A signal makes a run fire its overdue timers, so only a wait that gets none tests its own job. */
  private async untilTimedOut(run: RunView): Promise<void> {
    await sleep(RULING_MS);
    for (;;) {
      const { state, status } = await this.operator.read<RunView>(`/v1/runs/${run.run_id}`);
      if (state === 'more' || (status !== 'running' && status !== 'waiting')) return;
      await sleep(1000);
    }
  }

  private async send(job: Job, signal: string, number: number, last = false): Promise<void> {
    const sent: SentSignal = { number, sentAt: Date.now(), tries: 0 };
    job.signals.push(sent);
    const key = String(job.id);
    const body = { signal, key, data: { number, last }, idempotency_key: `${key}-${number}` };
    // Faults lose few answers, so the sender also acts as if some had been lost.
    const times = this.chance('answer lost', job.id, number) < 0.3 ? 2 : 1;
    for (let time = 0; time < times; time++) {
      const { status, text, tries } = await this.system.call('/v1/signals', body);
      if (status !== 202) throw new Error(`${signal} answered ${status}: ${text}`);
      sent.acknowledgedAt ??= Date.now();
      sent.tries += tries;
    }
  }
}
