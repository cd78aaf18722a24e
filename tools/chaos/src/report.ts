import { type JobEvidence, PROMISES } from './promises';
import { WRITES } from './routes';
import { toolCalls, voidsKey } from './tool-calls';
import type { Trial } from './trial';

export interface ChaosReport {
  readonly runs: Record<string, number>;
  readonly faults: Record<string, number>;
  readonly counts: Record<string, number>;
  /** For each promise, the ways in which it was broken. */
  readonly broken: Record<string, string[]>;
}

function tally(names: readonly string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const name of names.toSorted()) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

export function reportOn({ evidence, faults, lostReplies, deaths }: Trial): ChaosReport {
  const total = (count: (each: JobEvidence) => number): number =>
    evidence.reduce((sum, each) => sum + count(each), 0);
  const events = (wanted: string): number =>
    total(({ history }) => history.entries.filter(({ type }) => type === wanted).length);
  const broken = Object.entries(PROMISES).map(([promise, check]): [string, string[]] => [
    promise,
    evidence.flatMap((each) =>
      [...check(each)].map((how) => `${each.job.route} ${each.job.runId ?? each.job.id}: ${how}`),
    ),
  ]);
  return {
    runs: tally(evidence.map(({ job }) => job.status ?? 'not ended')),
    faults: tally(faults.map(({ action, target }) => `${action} ${target}`)),
    counts: {
      'calls that reached the ledger': total(({ ledger }) => ledger.length),
      'writes applied': total(
        ({ ledger }) => ledger.filter(({ applied, path }) => applied && WRITES.has(path)).length,
      ),
      'calls that did their work and lost their reply': lostReplies,
      'takeovers with a call in flight': events('worker_lost'),
      'unknown outcomes that an operator settled': total(({ job }) => job.settled),
      'keys that the ledger voided': total(
        ({ history }) => toolCalls(history).filter(voidsKey).length,
      ),
      'amounts that a second approver changed': total(({ job }) => Number(job.disagreed ?? false)),
      'batches repaired and entered again': total(({ job }) => Math.min(job.repairs, 1)),
    },
    broken: { ...Object.fromEntries(broken), 'no process dies of the faults of another': deaths },
  };
}

export const passed = ({ broken }: ChaosReport): boolean =>
  Object.values(broken).every((ways) => ways.length === 0);

export function formatReport({ runs, faults, counts, broken }: ChaosReport): string {
  const list = (noun: string, items: Record<string, number>): string => {
    const sum = Object.values(items).reduce((a, b) => a + b, 0);
    const parts = Object.entries(items).map(([name, count]) => `${count} ${name}`);
    return `${sum} ${noun}: ${parts.join(', ')}`;
  };
  return [
    list('runs', runs),
    list('faults', faults),
    ...Object.entries(counts).map(([name, count]) => `${count} ${name}`),
    '',
    ...Object.entries(broken).flatMap(([promise, ways]) => [
      ways.length === 0 ? `kept    ${promise}` : `BROKEN  ${promise} (${ways.length})`,
      ...ways.slice(0, 5).map((how) => `          ${how}`),
    ]),
  ].join('\n');
}
