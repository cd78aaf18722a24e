import { setTimeout as sleep } from 'node:timers/promises';
import type { DecisionView, RunView } from '@interlock/api';
import type { Approvers } from './approvers';
import type { ApiCaller } from './caller';
import type { Chance } from './chance';
import type { Job } from './job';
import type { Body, Ledger } from './ledger';
import { PAYEES, WRITES } from './routes';

const MOST_REPAIRS = 3;

export interface People {
  readonly teller: ApiCaller;
  readonly approvers: Approvers;
  readonly operator: ApiCaller;
}

/** Starts a job's run, and makes every move that it and its children wait for. */
export class Clerk {
  accepted = 0;

  constructor(
    private readonly people: People,
    private readonly ledger: Ledger,
    private readonly chance: Chance,
  ) {}

  async see(job: Job): Promise<void> {
    const { teller } = this.people;
    try {
      const cancels = this.chance('cancel', job.id) < 0.03;
      const run = await teller.read<RunView>(`/v1/runs?wait=${cancels ? 0 : 2}`, {
        route_id: job.route,
        idempotency_key: `job-${job.id}`,
        goal: { job: job.id, amount: 1 + (job.id % 500), payees: PAYEES },
      });
      job.runId = run.run_id;
      this.accepted += 1;
      if (cancels) {
        await sleep(this.chance('cancel after', job.id) * 500);
        await teller.call(`/v1/runs/${run.run_id}/cancel?wait=0`, {});
      }
      job.status = await this.follow(job, run);
    } catch (error) {
      job.trouble = (error as Error).message;
    }
  }

  private async follow(job: Job, first: RunView): Promise<RunView['status']> {
    let run = first;
    while (run.status === 'running' || run.status === 'waiting') {
      if (run.decision) await this.decide(job, run.run_id, run.decision);
      run = await this.look(run.run_id);
    }
    return run.status;
  }

  private look(runId: string): Promise<RunView> {
    return this.people.operator.read(`/v1/runs/${runId}?wait=5`);
  }

  private async decide(job: Job, runId: string, decision: DecisionView): Promise<void> {
    const { approvers, operator } = this.people;
    const make = (move: string): Promise<void> => operator.move(runId, decision.id, move);

    if (decision.reason === 'child') {
      for (const child of decision.children ?? []) await this.follow(job, await this.look(child));
      return sleep(100);
    }
    if (decision.reason === 'gate' && job.route === 'batch') {
      this.ledger.repair(job.id);
      job.repairs += 1;
      // A key that stayed after an unknown outcome goes on getting its stored refusal.
      return make(job.repairs > MOST_REPAIRS ? 'reject' : 'approve');
    }
    if (decision.reason === 'approval' || decision.reason === 'gate') {
      return approvers.vote(job, runId, decision);
    }
    if (decision.reason !== 'outcome_unknown') return make('retry');

    const move = await this.verdictOn(runId, decision.id);
    if (!move) return sleep(1000);
    job.settled += 1;
    return make(move);
  }

  /** What a careful operator does: looks in the ledger, and retries only what can no longer arrive. */
  private async verdictOn(runId: string, decisionId: string): Promise<string | undefined> {
    const { decision } = await this.look(runId);
    if (decision?.id !== decisionId) return undefined;
    const { url = '', body } = decision.request ?? {};
    if (!url) throw new Error('an unknown outcome does not show its request');
    if (!WRITES.has(url)) return 'retry';
    const entry = await this.ledger.find(url, body as Body);
    if (entry === undefined) return undefined;
    if (entry) return 'confirm_done';
    // A refusal after an unknown attempt is unknown too, and asking again would not change it.
    const isDeclined = decision.failure?.code === 'HTTP_422';
    return !isDeclined && decision.moves.some(({ move }) => move === 'retry') ? 'retry' : 'abandon';
  }
}
