import { isDeepStrictEqual } from 'node:util';
import type { RecordedHistory } from './history';
import type { Job } from './job';
import { keyFaults } from './keys';
import type { LedgerEntry } from './ledger';
import { APPROVALS, WRITES, WRITES_OF } from './routes';
import { isReconcile, type ToolCall, toolCalls } from './tool-calls';

/** Three records of one job: its callers', the ledger's and Interlock's. */
export interface JobEvidence {
  readonly job: Job;
  readonly ledger: readonly LedgerEntry[];
  readonly history: RecordedHistory;
}

const writesIn = (ledger: readonly LedgerEntry[]): LedgerEntry[] =>
  ledger.filter(({ applied, path }) => applied && WRITES.has(path));

const attemptsIn = (history: RecordedHistory): ToolCall[] =>
  toolCalls(history).filter((call) => !isReconcile(call));

function* runEnds({ job }: JobEvidence): Iterable<string> {
  if (!job.status) yield `${job.runId ? 'it did not end' : 'it never started'}: ${job.trouble}`;
}

function* writeArrivesOnce({ ledger }: JobEvidence): Iterable<string> {
  const seen = new Set<string>();
  for (const { path, body } of writesIn(ledger)) {
    const write = `${path} ${body.payee ?? ''}`.trim();
    if (seen.has(write)) yield `${write} was applied again`;
    seen.add(write);
  }
}

function* gatedWriteIsApproved({ job, ledger, history }: JobEvidence): Iterable<string> {
  const recorded = history.entries.filter(({ move }) => move === 'approve').length;
  for (const { path, at, body } of ledger) {
    const needed = APPROVALS.get(path) ?? 0;
    const votes = job.votes.filter((vote) => vote.at <= at && isDeepStrictEqual(vote.body, body));
    const people = new Set(votes.map(({ by }) => by)).size;
    if (people < needed) yield `${path} arrived when ${people} of ${needed} people had approved it`;
    else if (recorded < needed && job.status) yield `the history lacks an approval of ${path}`;
  }
}

function* recordedStepStaysDone({ history }: JobEvidence): Iterable<string> {
  const done = new Set<string>();
  for (const { sent, ended } of attemptsIn(history)) {
    const step = `${sent.purpose} ${sent.step}[${sent.index ?? 0}]`;
    if (done.has(step)) yield `${step} was sent again after its reply was recorded`;
    if (ended?.ok) done.add(step);
  }
}

function* historyMatchesLedger({ job, ledger, history }: JobEvidence): Iterable<string> {
  if (!job.status) return;
  yield* history.damage;

  const calls = attemptsIn(history);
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
    const recorded = ({ receipt, key }: LedgerEntry): boolean =>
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
export const PROMISES: Record<string, (evidence: JobEvidence) => Iterable<string>> = {
  'no accepted run is lost or stuck': runEnds,
  'no write arrives twice': writeArrivesOnce,
  'no gated write arrives unapproved': gatedWriteIsApproved,
  'no recorded step repeats': recordedStepStaysDone,
  'every history verifies, and matches the ledger': historyMatchesLedger,
  'a key changes when it is refused or voided, and never in doubt': ({ history }) =>
    keyFaults(history),
};
