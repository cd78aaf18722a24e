import type { Site } from '../../../interpreter/src/testing/properties/outline';
import { newVerdict, type Verdict } from '../../../interpreter/src/testing/properties/property';
import type { Arrival, Observation } from './witness';

/** What a write is for. Two writes for one purpose are one too many, unless a list names an item twice. */
interface Purpose {
  readonly name: string;
  readonly allowed: number;
  /** Its request and that which started its run, less what differs from visit to visit. */
  readonly request: string;
}

interface Write extends Purpose {
  readonly run: string;
  readonly site: Site;
  readonly key: string;
  /** An operator has agreed that it is made again if its request has changed. */
  mayChange?: boolean;
}

/** The ledger of all services together. */
class Ledger {
  readonly verdict = newVerdict();
  private standing: Write[] = [];
  private readonly children = new Map<string, Purpose>();
  private readonly paths = new Map<string, Extract<Observation, { kind: 'passed' }>[]>();
  private readonly attempts = new Set<string>();

  /** How often the definition has asked for this stage afresh, as by a loop after it succeeded. */
  private round(run: string, { stage, startsOver, failureLeadsOn, deadline }: Site): number {
    if (deadline) return 0;
    return (this.paths.get(run) ?? []).filter(({ entry, isPartial }) => {
      const { transition, ok, move, compensation } = entry;
      if (transition !== stage || compensation) return startsOver && transition === 'reject';
      if (ok) return startsOver || !isPartial;
      return startsOver && (failureLeadsOn || move === 'timeout' || move === 'interrupt');
    }).length;
  }

  private purposeOf(run: string, { site, body, key }: Arrival): Purpose {
    const { notes, at, ...fields } = JSON.parse(body);
    const request = JSON.stringify(fields);
    if (site.purpose === 'undo') return { name: key.split(':undo')[0], allowed: 1, request };
    const item = fields[site.itemField] ?? '';
    const parent = this.children.get(run);
    return {
      name: `${parent?.name ?? ''}/${site.name}(${item}) in round ${this.round(run, site)}`,
      allowed: (parent?.allowed ?? 1) * (/a\.?$/.test(item) ? 2 : 1),
      request: `${parent?.request ?? ''}${request}`,
    };
  }

  private noteSituation(run: string, { site }: Arrival, { name }: Purpose): void {
    const { reached } = this.verdict;
    const path = this.paths.get(run) ?? [];
    const visits = path.filter(({ entry }) => entry.transition === site.stage);
    const last = visits.at(-1);
    const round = name.slice(name.lastIndexOf(' in round'));
    const hasNeighbour = this.standing.some(
      (write) => write.site.stage === site.stage && write.name.endsWith(round),
    );
    const kind = site.itemField ? 'for_each' : 'parallel';
    if (this.attempts.has(name) && this.children.has(run)) reached.add('a child sends again');
    this.attempts.add(name);
    if (!last) return;
    if (last.isPartial) reached.add('a loop after on_item_failure: continue');
    else if (last.entry.ok) reached.add('a loop after a success');
    else if (site.itemField && site.startsOver && site.failureLeadsOn) reached.add('again: all');
    else if (hasNeighbour && !site.startsOver) {
      const isRetry = path.some(({ entry }) => ['retry', 'resume'].includes(entry.transition));
      reached.add(`a half done ${kind} is ${isRetry ? 'retried' : 'entered again'}`);
    }
  }

  private arrive(run: string, arrival: Arrival): void {
    const { site, key, applied, child } = arrival;
    if (['read', 'query'].includes(site.work) || !['task', 'undo'].includes(site.purpose)) return;
    const purpose = this.purposeOf(run, arrival);
    this.noteSituation(run, arrival, purpose);
    if (child) return void this.children.set(child, purpose);
    // Whether or not it is applied, people then see to it or decide that the write stands.
    if (site.purpose === 'undo')
      this.forget((write) => write.site.purpose === 'task' && write.key === purpose.name);
    if (!applied) return;
    if (site.work === 'idempotent') this.forget((write) => write.key === key);
    this.forget(
      (write) =>
        write.name === purpose.name && write.mayChange && write.request !== purpose.request,
    );

    this.standing.push({ ...purpose, run, site, key });
    const keys = this.standing.flatMap((write) => (write.name === purpose.name ? write.key : []));
    if (keys.length > purpose.allowed || new Set(keys).size < keys.length)
      this.verdict.faults.push(`${purpose.name} was written under ${keys.join(' and ')}`);
  }

  private forget(isExcused: (write: Write) => boolean): void {
    this.standing = this.standing.filter((write) => !isExcused(write));
  }

  private move(run: string, move: string, { reason, idempotency_key: key, failure }): void {
    const { reached } = this.verdict;
    if (reason === 'outcome_unknown' && move === 'retry') {
      reached.add('an operator asks for a write again');
      this.forget((write) => write.key === key);
    } else if (move === 'continue') {
      reached.add('an operator accepts changed items');
      for (const write of this.standing) write.mayChange = true;
    } else if (reason === 'escalated' && move === 'confirm_done') {
      this.forget((write) => write.run === run && write.site.name === failure.step);
    }
  }

  see(seen: Observation): void {
    const { id } = seen.run;
    if (seen.kind === 'arrived') this.arrive(id, seen);
    else if (seen.kind === 'moved') this.move(id, seen.move, seen.before);
    else if (seen.kind === 'passed') this.paths.set(id, [...(this.paths.get(id) ?? []), seen]);
    else if (seen.kind === 'answered' && seen.outcome.body?.startsWith('{"done":'))
      this.verdict.reached.add(`reconcile says ${JSON.parse(seen.outcome.body).done}`);
  }
}

export function judgeWrites(observations: Observation[]): Verdict {
  const ledger = new Ledger();
  for (const seen of observations) ledger.see(seen);
  return ledger.verdict;
}
