import type { TimelineEntry } from '@interlock/api';
import { firedTimers, type JobEvidence, startOf, timeOf } from './evidence';
import { isPoll, toolCalls } from './tool-calls';
import { DEADLINES, POLL_MS, RULING_MS, TIMER_MS } from './waiting-routes';

const isSettled = (entry?: TimelineEntry): boolean =>
  (entry?.data as { settled?: boolean } | undefined)?.settled === true;

function* notBefore(what: string, at: number, due: number): Iterable<string> {
  if (at < due) yield `${what} came ${due - at} ms early`;
}

/** The timer of a `settlement` begins at its start, and that of a `complaint` after its redress. */
function* waitEnds({ job, history, ledger }: JobEvidence): Iterable<string> {
  const fired = firedTimers(history, 'timer');
  const redressed = history.entries.findLast(
    ({ type, step }) => type === 'call_sent' && step === 'redress',
  );
  const due = (redressed ? timeOf(redressed) : startOf(history)) + TIMER_MS;
  for (const entry of fired) yield* notBefore('the end of the timer', timeOf(entry), due);
  if (job.route === 'settlement' && ledger[0]) yield* notBefore(ledger[0].path, ledger[0].at, due);
  if (fired.length > 1) yield `the timer fired ${fired.length} times`;
  const isStuckAtTimer = !job.status && job.waitsFor === 'timer';
  if (fired.length === 0 && (job.status === 'completed' || isStuckAtTimer)) {
    yield 'the timer never fired';
  }
}

function* waitTimesOut({ job, history }: JobEvidence): Iterable<string> {
  const fired = firedTimers(history);
  const due = startOf(history) + RULING_MS;
  for (const entry of fired) yield* notBefore('the timeout', timeOf(entry), due);
  if (fired.length > 1) yield `the wait timed out ${fired.length} times`;
  const isStuckAtWait = !job.status && job.waitsFor === 'signal' && job.signals.length === 0;
  if (fired.length === 0 && isStuckAtWait) yield 'the wait never timed out';
}

function* pollKeepsItsPace({ job, history }: JobEvidence): Iterable<string> {
  const polls = toolCalls(history).filter(isPoll);
  for (const [index, { sent }] of polls.entries()) {
    const last = polls[index - 1];
    if (!last || last.sent.idempotency_key === sent.idempotency_key) continue;
    if (isSettled(last.ended)) yield 'it polled again after the answer that it waited for';
    // When an operator lets a cancelled run wait again, it polls at once.
    const between = history.entries.filter(({ seq }) => seq > last.sent.seq && seq < sent.seq);
    if (between.some(({ type }) => type === 'moved')) continue;
    yield* notBefore('a poll', timeOf(sent), timeOf(last.ended ?? last.sent) + POLL_MS);
  }
  if (isSettled(polls.at(-1)?.ended)) return;
  if (job.status === 'completed') yield 'the poll ended without the answer that it waited for';
  if (!job.status && job.waitsFor === 'poll') yield 'the next poll never came';
}

export function* timerFiresOnTime(evidence: JobEvidence): Iterable<string> {
  const { route } = evidence.job;
  if (route === 'settlement' || route === 'complaint') yield* waitEnds(evidence);
  if (route === 'settlement') yield* pollKeepsItsPace(evidence);
  if (route === 'dispute') yield* waitTimesOut(evidence);
}

export function* deadlineFiresOnce({ job, history, ledger }: JobEvidence): Iterable<string> {
  if (job.route !== 'complaint') return;
  const mustHaveFired = job.status === 'completed' || (!job.status && job.waitsFor === 'timer');
  for (const { id, afterMs, unless } of DEADLINES) {
    const due = startOf(history) + afterMs;
    const arrivals = ledger.filter(({ path }) => path === `/${id}`);
    const applied = arrivals.filter((entry) => entry.applied);
    if (arrivals[0]) yield* notBefore(id, arrivals[0].at, due);
    if (applied.length > 1) yield `${id} was applied ${applied.length} times`;

    const sentOf = (step?: string): TimelineEntry | undefined =>
      history.entries.find((entry) => entry.type === 'call_sent' && entry.step === step);
    const [own, other] = [sentOf(id), unless && sentOf(unless)];
    if (own && other && other.seq < own.seq) yield `${id} was sent after ${unless}`;
    // A step whose call is open when the deadline falls due goes first, even if it is sent later.
    const held = history.entries.findLast(
      ({ type, step }) => type === 'call_sent' && step === 'hold',
    );
    const mayBeNeedless = unless !== undefined && !(timeOf(held) >= due);
    if (applied.length === 0 && mustHaveFired && !mayBeNeedless) yield `${id} never fired`;
  }
}

export function* tickStartsOneRun({ job: { tick }, history }: JobEvidence): Iterable<string> {
  if (!tick) return;
  const name = `the tick of ${new Date(tick.at).toISOString()}`;
  if (tick.runIds.length !== 1) yield `${name} started ${tick.runIds.length} runs`;
  yield* notBefore(name, startOf(history), tick.at);
}
