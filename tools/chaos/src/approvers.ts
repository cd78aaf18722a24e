import type { DecisionView, RunView } from '@interlock/api';
import type { ApiCaller } from './caller';
import type { Chance } from './chance';
import type { Job } from './job';

/** Two people. At a form, the second sometimes enters another amount than the first. */
export class Approvers {
  constructor(
    private readonly people: ReadonlyMap<string, ApiCaller>,
    private readonly chance: Chance,
  ) {}

  async vote(job: Job, runId: string, { id, approved_by = [] }: DecisionView): Promise<void> {
    const [by, person] = [...this.people].find(([name]) => !approved_by.includes(name)) ?? [];
    if (!by || !person) throw new Error('a gate stays open although everyone has approved');
    const { decision } = await person.read<RunView>(`/v1/runs/${runId}`);
    if (decision?.id !== id) return;
    if (this.chance('reject', job.id) < 0.1) return person.move(runId, id, 'reject');

    const amount = this.amountToEnter(job, decision);
    const body = amount === undefined ? decision.request?.body : { job: job.id, amount };
    job.votes.push({ by, at: Date.now(), body });
    return person.move(runId, id, 'approve', amount === undefined ? undefined : { amount });
  }

  private amountToEnter(job: Job, { moves, proposal }: DecisionView): number | undefined {
    if (!moves.some(({ move, input_schema }) => move === 'approve' && input_schema))
      return undefined;
    if (!proposal) return 10;
    if (job.disagreed || this.chance('disagree', job.id) >= 0.3) return undefined;
    job.disagreed = true;
    return 9999;
  }
}
