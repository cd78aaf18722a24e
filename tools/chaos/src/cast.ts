import { type DevStack, type Identity, OPERATOR } from '@interlock/dev-stack';
import { Approvers } from './approvers';
import { ApiCaller } from './caller';
import type { Chance } from './chance';
import type { People } from './clerk';
import { emptyJob, type Job } from './job';
import type { Ledger } from './ledger';
import type { Route } from './routes';
import { Sender } from './sender';
import { SENDER_CLAIM } from './waiting-routes';

export const APPROVER: Identity = { sub: 'approver-a', human: true, roles: ['approver'] };

/** The callers of one stack, and the jobs that come on top of its steady load. */
export class Cast {
  readonly extraJobs: Job[] = [];

  constructor(
    readonly stack: DevStack,
    readonly ledger: Ledger,
    readonly chance: Chance,
    private nextJobId: number,
  ) {}

  newJob(route: Route): Job {
    return emptyJob(this.nextJobId++, route);
  }

  /** A job that is judged by every promise of the steady load. */
  extraJob(route: Route): Job {
    const job = this.newJob(route);
    this.extraJobs.push(job);
    return job;
  }

  async caller(identity: Identity, signal: AbortSignal): Promise<ApiCaller> {
    return new ApiCaller(this.stack.url, await this.stack.token(identity), signal);
  }

  /** Each team has its own teller and operator, and so its own shares of the front door. */
  async people(signal: AbortSignal, team = 1): Promise<People> {
    const approvers = new Map<string, ApiCaller>();
    for (const sub of [APPROVER.sub, 'approver-b']) {
      approvers.set(sub, await this.caller({ ...APPROVER, sub }, signal));
    }
    const operator = await this.caller({ ...OPERATOR, sub: `operator-${team}` }, signal);
    const network = await this.caller({ sub: 'network', claims: [SENDER_CLAIM] }, signal);
    return {
      teller: await this.caller({ sub: `teller-${team}` }, signal),
      approvers: new Approvers(approvers, this.chance),
      operator,
      sender: new Sender(network, operator, this.chance),
    };
  }
}
