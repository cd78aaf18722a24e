import { closeDecision } from './decisions/open-decision';
import type { Failure } from './outcome';
import type { Call } from './request';
import type { Draft, Stop } from './run';

/** A call whose outcome must be known before the run may end. */
const mustSettle = (call: Call): boolean =>
  call.purpose === 'reconcile' ||
  (call.purpose === 'task' &&
    (call.status === 'sent' ? call.effect !== 'read' : call.doubtful === true));

/** Starts the run's end. The first reason stands. */
export function stopRun(draft: Draft, stop: Stop): void {
  const { run } = draft;
  if (run.stop) return;
  run.stop = stop;
  run.deliberation = undefined;
  run.calls = run.calls.filter(mustSettle);
  if (run.decision?.reason !== 'outcome_unknown') closeDecision(draft);
}

export function stopAtLimit(draft: Draft, limit: Failure): void {
  const error = { ...limit, step: draft.run.stateName };
  stopRun(draft, { status: 'failed', error, final: 'it reached a limit, and would again' });
}
