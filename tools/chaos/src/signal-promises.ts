import { isDeepStrictEqual } from 'node:util';
import { firedTimers, type JobEvidence, startOf, timeOf } from './evidence';
import type { RecordedHistory } from './history';
import { RULING_MS } from './waiting-routes';

/** Postgres and the sender each round the time to a millisecond. */
const ROUNDING_MS = 2;

const takenNumbers = ({ entries }: RecordedHistory): number[] =>
  entries
    .filter(({ type }) => type === 'signal_received')
    .map(({ data }) => (data as { number: number }).number);

/** Whether the run took its withdrawal before it had sent any call. */
export const wasInterrupted = ({ job, history }: JobEvidence): boolean =>
  job.route === 'withdrawal' &&
  history.entries.find(({ type }) => type === 'signal_received' || type === 'call_sent')?.type ===
    'signal_received';

export function* signalIsTakenOnce({ job, history }: JobEvidence): Iterable<string> {
  const taken = takenNumbers(history);
  // A run that was cancelled, rejected or abandoned leaves its signals stored.
  const takesAll = job.status === 'completed' || !job.status;
  for (const { number, acknowledgedAt } of job.signals) {
    const times = taken.filter((each) => each === number).length;
    if (times > 1) yield `signal ${number} was taken ${times} times`;
    if (times === 0 && acknowledgedAt && takesAll) yield `signal ${number} was never taken`;
  }
  for (const number of taken) {
    if (!job.signals.some((sent) => sent.number === number)) yield `nobody sent signal ${number}`;
  }
  const inOrder = taken.toSorted((a, b) => a - b);
  if (job.route === 'dispute' && !isDeepStrictEqual(taken, inOrder)) {
    yield `its signals were taken in the order ${taken.join(', ')}`;
  }
}

/** A signal is stored between its sending and its answer, so only a race outside those is judged. */
function* raceWithTimeout({ job, history }: JobEvidence): Iterable<string> {
  const [first] = job.signals;
  if (!first) return;
  const closesAt = startOf(history) + RULING_MS;
  const hasTimedOut = firedTimers(history).length > 0;
  if (hasTimedOut && (first.acknowledgedAt ?? Infinity) < closesAt - ROUNDING_MS) {
    yield 'the wait timed out, although its signal had been acknowledged in time';
  }
  // A wait that opens after its deadline still takes a signal that is already there.
  const opensAt = timeOf(history.entries.find(({ type, ok }) => type === 'call_ended' && ok));
  const isLate = first.sentAt > Math.max(opensAt, closesAt) + ROUNDING_MS;
  if (isLate && !hasTimedOut && takenNumbers(history).length > 0) {
    yield 'the wait took a signal that was sent after its timeout';
  }
}

function* raceWithApproval(evidence: JobEvidence): Iterable<string> {
  const { job, history, ledger } = evidence;
  const sent = history.entries.find(({ type }) => type === 'call_sent');
  if (wasInterrupted(evidence)) {
    if (sent || ledger.length > 0) yield 'the approved call was sent after the interrupt was taken';
  } else if ((job.signals[0]?.acknowledgedAt ?? Infinity) < timeOf(sent) - ROUNDING_MS) {
    yield 'the approved call was sent after the interrupt had been acknowledged';
  }
}

export function* storedSignalWinsRace(evidence: JobEvidence): Iterable<string> {
  if (evidence.job.route === 'dispute') yield* raceWithTimeout(evidence);
  if (evidence.job.route === 'withdrawal') yield* raceWithApproval(evidence);
}
