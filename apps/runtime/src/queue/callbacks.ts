import { createHmac } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Run } from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import { log } from '@interlock/service';
import type { CallbackSettings } from '@interlock/settings';
import type { Job, PgBoss } from 'pg-boss';
import type { Executors } from '../executors';
import type { Snapshot } from '../runs/snapshot';
import { Poller } from './poller';
import { CALLBACK_QUEUE } from './queues';

const BATCH = 64;
const TIMEOUT_MS = 10_000;

/** What to say if the run has come to a new rest. It holds none of users' data. */
export function callbackOf(before: Run | undefined, next: Snapshot): object | undefined {
  const { run, row, plan, at } = next;
  const { status, decision } = run;
  const isSameRest = before?.status === status && before.decision?.id === decision?.id;
  const failedAgain = status === 'failed' && before?.trail !== run.trail;
  if (status === 'running' || decision?.reason === 'child' || (isSameRest && !failedAgain)) {
    return undefined;
  }
  return {
    run_id: run.id,
    route_id: plan.plan.workflow.route,
    route_version: plan.plan.workflow.version,
    parent_run_id: run.parent,
    seq: row.revision,
    at: new Date(at).toISOString(),
    status,
    state: run.stateName,
    decision: decision && { id: decision.id, reason: decision.reason },
  };
}

/** Delivers each callback at least once. pg-boss spaces the retries. */
export class Callbacks {
  private readonly poller = new Poller('sending callbacks', () => this.sendDue());
  private readonly stopping = new AbortController();

  constructor(
    private readonly boss: PgBoss,
    private readonly executors: Executors,
    private readonly settings: CallbackSettings,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  poke(): void {
    this.poller.poke();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.poller.stop();
  }

  private async sendDue(): Promise<boolean> {
    const jobs = await this.boss.fetch<object>(CALLBACK_QUEUE, { batchSize: BATCH });
    const taken = await Promise.all(jobs.map((job) => this.send(job)));
    const delivered = jobs.filter((_, index) => taken[index]);
    const failed = jobs.filter((_, index) => !taken[index]);
    if (delivered.length > 0) await this.boss.deleteJob(CALLBACK_QUEUE, delivered);
    if (failed.length > 0) await this.boss.fail(CALLBACK_QUEUE, failed);
    return jobs.length === BATCH;
  }

  private async send({ id, data, retryCount }: Job): Promise<boolean> {
    const { service, path, secret } = this.settings;
    const body = writeJson(data);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac('sha256', secret).update(`${id}.${timestamp}.${body}`);
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,${signature.digest('base64')}`,
    };
    const post = { service, path, body, headers, timeoutMs: TIMEOUT_MS };
    const outcome = await this.executors.post(post, this.stopping.signal);
    if (outcome.kind !== 'failed') return true;
    log.warn({ callback_id: id, attempt: retryCount + 1, code: outcome.code }, 'a callback failed');
    return false;
  }
}
