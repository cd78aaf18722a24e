import { isDeepStrictEqual } from 'node:util';
import type { TimelineEntry } from '@interlock/api';
import type { History } from './history';
import type { Job } from './job';
import type { Entry } from './ledger';
import { GATED_WRITE, WRITES, WRITES_OF } from './routes';

/** Three accounts of one job: its callers', the ledger's and Interlock's. */
export interface Evidence {
  readonly job: Job;
  readonly ledger: readonly Entry[];
  readonly history: History;
}

const writesIn = (ledger: readonly Entry[]): Entry[] =>
  ledger.filter(({ applied, path }) => applied && WRITES.has(path));

interface ToolCall {
  readonly sent: TimelineEntry;
  readonly ended?: TimelineEntry;
}

/** Each attempt at a tool, but for a reconcile, which only asks about another. */
function toolCalls({ entries }: History): ToolCall[] {
  return entries.flatMap((sent, index) => {
    if (sent.type !== 'call_sent' || sent.kind !== 'http' || sent.purpose === 'reconcile')
      return [];
    const rest = entries.slice(index + 1);
    const nextRun = rest.findIndex(({ seq }) => seq === 1);
    const ended = rest
      .slice(0, nextRun < 0 ? undefined : nextRun)
      .find(({ type, call }) => type === 'call_ended' && call === sent.call);
    return [{ sent, ended }];
  });
}

function* runEnds({ job }: Evidence): Iterable<string> {
  if (!job.status) yield `${job.runId ? 'it did not end' : 'it never started'}: ${job.trouble}`;
}

function* writeArrivesOnce({ ledger }: Evidence): Iterable<string> {
  const seen = new Set<string>();
  for (const { path, body } of writesIn(ledger)) {
    const write = `${path} ${JSON.stringify(body)}`;
    if (seen.has(write)) yield `${write} was applied again`;
    seen.add(write);
  }
}

function* gatedWriteIsApproved({ job, ledger, history }: Evidence): Iterable<string> {
  const approved = history.entries.find(({ move }) => move === 'approve');
  for (const { at, body } of ledger.filter(({ path }) => path === GATED_WRITE)) {
    if (!job.approval || at < job.approval.at) yield 'a refund arrived before anyone approved it';
    else if (!isDeepStrictEqual(body, job.approval.body)) yield 'another request was approved';
    else if (!approved && job.status) yield 'the history holds no approval';
  }
}

function* recordedStepStaysDone({ history }: Evidence): Iterable<string> {
  const done = new Set<string>();
  for (const { sent, ended } of toolCalls(history)) {
    const step = `${sent.purpose} ${sent.step}[${sent.index ?? 0}]`;
    if (done.has(step)) yield `${step} was sent again after its reply was recorded`;
    if (ended?.ok) done.add(step);
  }
}

function* historyMatchesLedger({ job, ledger, history }: Evidence): Iterable<string> {
  if (!job.status) return;
  yield* history.damage;

  const calls = toolCalls(history);
  const unclaimed = calls.map(({ sent }) => sent);
  for (const { path, key, body } of ledger) {
    const index = unclaimed.findIndex(
      ({ idempotency_key, request }) =>
        idempotency_key === key && request?.url === path && isDeepStrictEqual(request.body, body),
    );
    if (index < 0) yield `${path} reached the ledger with no attempt in the history`;
    else unclaimed.splice(index, 1);
  }
  for (const { sent, ended } of calls.filter(({ ended }) => ended?.ok)) {
    const recorded = ({ receipt, key }: Entry): boolean =>
      key === sent.idempotency_key && isDeepStrictEqual(ended?.data, { receipt });
    if (!ledger.some(recorded)) yield `the reply of ${sent.step} is not one that the ledger gave`;
  }

  const paths = writesIn(ledger).map(({ path }) => path);
  const made = new Set(paths);
  if (job.status === 'completed' && !isDeepStrictEqual(paths, WRITES_OF[job.route])) {
    yield `it completed, but the ledger holds [${paths.join(', ')}]`;
  }
  if (made.has('/debit') && !made.has('/credit') && !made.has('/undo-debit')) {
    yield 'a debit was neither credited nor undone';
  }
}

/** Each promise, with the check that gives the ways in which a job broke it. */
export const PROMISES: Record<string, (evidence: Evidence) => Iterable<string>> = {
  'no accepted run is lost or stuck': runEnds,
  'no write arrives twice': writeArrivesOnce,
  'no gated write arrives unapproved': gatedWriteIsApproved,
  'no recorded step repeats': recordedStepStaysDone,
  'every history verifies, and matches the ledger': historyMatchesLedger,
};
