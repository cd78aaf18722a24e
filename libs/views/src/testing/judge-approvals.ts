import type { Caller } from '@interlock/interpreter';
import { authorOf, markersIn } from '../../../interpreter/src/testing/properties/markers';
import { EXCLUDED, type Rule } from '../../../interpreter/src/testing/properties/outline';
import { INITIATOR } from '../../../interpreter/src/testing/properties/people';
import { newVerdict, type Verdict } from '../../../interpreter/src/testing/properties/property';
import type { Arrival, Observation } from './witness';

type Move = Extract<Observation, { kind: 'moved' }>;

interface Vote {
  readonly by: Caller;
  /** The requests that they saw, less those that have been sent on this vote. */
  readonly unspent: string[];
  /** What they entered for a call of their own. */
  entered?: string;
}

export const isEligible = ({ sub, roles, human }: Caller, rule: Rule): boolean =>
  human &&
  (roles.includes(rule.role) || (rule.widens && roles.includes('supervisor'))) &&
  (rule.admitsInitiator || sub !== INITIATOR.sub) &&
  !(rule.excludes && sub === EXCLUDED);

const whole = (name: string, url: string | undefined, body: unknown): string =>
  JSON.stringify([name, url, body]);

/** One run's approvals, and the sendings that they cover. */
class Approvals {
  /** By decision, oldest first. */
  private readonly votes = new Map<string, Vote[]>();
  /** The gates that were passed, oldest first. */
  private readonly passed: string[] = [];
  private readonly inFlight = new Map<string, { request: string; isIdempotent: boolean }>();
  /** The requests that may go again by themselves. The key is absent if `reconcile` voided it. */
  private retries: { request: string; key?: string }[] = [];
  private readonly sent = new Set<string>();
  private askedAgainBy?: string;

  constructor(private readonly verdict: Verdict) {}

  private move({ by, move, args, before, reply }: Move): void {
    // Ending a crash's pause only lets the run go on with what it was doing.
    if (before.failure?.code === 'RUN_PARKED') return;
    // Nor does a decision about a deadline's call concern the run's own step.
    if (/_due\d$/.test(before.failure?.step ?? '')) return;
    this.retries = [];
    if (move === 'retry') this.askedAgainBy = before.reason;
    const stands = reply?.approved_by?.includes(by.sub);
    const { id } = stands ? reply : before;
    const { request, requests = request ? [request] : [] } =
      stands && reply.proposal?.by === by.sub ? reply : before;
    const unspent = requests
      .filter((shown) => (shown.move ?? 'approve') === move)
      .map(({ tool, script, url, body }) => whole(tool ?? script, url, body));
    this.votes.set(id, [...(this.votes.get(id) ?? []), { by, unspent, entered: args?.amount }]);
    if (id !== before.id) this.verdict.reached.add('a new proposal restarts the count');
  }

  private answer(key: string, isReconcile: boolean, { how, body = '{}', code }): void {
    const flight = this.inFlight.get(key);
    if (!flight) return;
    const { request, isIdempotent } = flight;
    const { done, voided } = JSON.parse(body);
    const isSafe = isReconcile
      ? done === false
      : how === 'not_sent' || (isIdempotent && (how === 'interrupted' || code === 'HTTP_409'));
    if (isSafe) this.retries.push({ request, key: isReconcile && voided ? undefined : key });
  }

  private isAutomatic(request: string, key: string): boolean {
    const at = this.retries.findIndex(
      (each) => each.request === request && (each.key ?? key) === key,
    );
    if (at >= 0) this.retries.splice(at, 1);
    return at >= 0;
  }

  private arrive({ site, key, url, body }: Arrival): void {
    const { name, gates, controlled, isOwnMove, work } = site;
    const { reached, faults } = this.verdict;
    const fields = JSON.parse(body);
    const request = whole(name, url, fields);
    this.inFlight.set(key, {
      request,
      isIdempotent: ['idempotent', 'read', 'query'].includes(work),
    });
    if (this.isAutomatic(request, key)) return void reached.add('an automatic retry');

    const gate = this.passed.findLast((each) => each in gates.before);
    const rule = gates.before[gate] ?? gates.own;
    const suppliers = markersIn(body).map(authorOf);
    const isIndependent = ({ by }: Vote) => by.sub !== INITIATOR.sub && !suppliers.includes(by.sub);
    // Somebody who alone makes a call of their own knows what they have just entered for it.
    const knowsOwn = ({ entered }: Vote) =>
      isOwnMove && !controlled && rule.approvals === 1 && entered && entered === fields.by_move;
    const sawIt = (vote: Vote) => vote.unspent.includes(request) || knowsOwn(vote);
    const voters = [...this.votes.values()]
      .map((votes) => votes.filter((vote) => isEligible(vote.by, rule) && sawIt(vote)))
      .findLast(
        (votes) =>
          new Set(votes.map(({ by }) => by.sub)).size >= rule.approvals &&
          (!controlled || votes.some(isIndependent)),
      );
    if (!voters) {
      const wanted = JSON.stringify({ ...rule, independent: controlled });
      return void faults.push(`${request} was sent under ${key} without the approval of ${wanted}`);
    }
    for (const vote of voters) {
      if (vote.unspent.includes(request)) vote.unspent.splice(vote.unspent.indexOf(request), 1);
      vote.entered = undefined;
    }

    const isResend = this.sent.has(request);
    const situations = {
      'several approvers of an entered value': rule.approvals > 1 && suppliers.some(Boolean),
      'an approval that its own form feeds': fields.by_form,
      'a gate that excludes somebody': rule.excludes,
      'an initiator who approves': voters.some(({ by }) => by.sub === INITIATOR.sub),
      'one more person, for a control': controlled && voters.length > rule.approvals,
      "a person's own move": isOwnMove,
      'an approved fan-out': site.itemField,
      'an approved child': work === 'child',
      'an approval in a child': name.startsWith('c'),
      'a resend under an earlier gate': isResend && gate && this.askedAgainBy,
      [`a resend after ${this.askedAgainBy}`]: isResend && this.askedAgainBy,
    };
    for (const [situation, holds] of Object.entries(situations)) if (holds) reached.add(situation);
    this.sent.add(request);
  }

  see(seen: Observation): void {
    if (seen.kind === 'moved') this.move(seen);
    else if (seen.kind === 'arrived' && seen.site.gates) this.arrive(seen);
    else if (seen.kind === 'answered')
      this.answer(seen.key, seen.site.purpose === 'reconcile', seen.outcome);
    else if (seen.kind === 'passed') {
      const { ok, move, transition } = seen.entry;
      // However a run leaves a `human_gate`, the stage behind it waits under that gate.
      if (ok || move) this.passed.push(transition);
      if (move === 'interrupt') this.votes.clear();
    } else if (seen.kind === 'crashed') {
      for (const [key, { request, isIdempotent }] of this.inFlight)
        if (isIdempotent) this.retries.push({ request, key });
    } else if (seen.kind === 'resumed' || (seen.kind === 'prompt' && !seen.site)) {
      this.retries = [];
      this.askedAgainBy = seen.kind === 'resumed' ? 'resume' : "a model's choice";
    }
  }
}

/** Each sending of a request that needs approval, but for automatic retries, uses up a full set of votes. */
export function judgeApprovals(observations: Observation[]): Verdict {
  const verdict = newVerdict();
  const byRun = new Map<string, Approvals>();
  for (const seen of observations) {
    if (!byRun.has(seen.run.id)) byRun.set(seen.run.id, new Approvals(verdict));
    byRun.get(seen.run.id).see(seen);
  }
  return verdict;
}
