import { NULL } from '@interlock/json';
import { stateOf } from '../lookup';
import { openCall } from './calls/open-call';
import { offerFailedUndo } from './decisions/offer-recovery';
import type { Draft, Stop } from './run';
import { finishStep } from './steps/finish-step';

function compensate(draft: Draft, stop: Stop): boolean {
  const { run } = draft;
  const undo = run.undo.last();
  if (!undo) return false;
  run.stop = { ...stop, final: 'it was compensated' };
  const { step, key, request } = undo;
  const failure =
    undo.failure ?? run.halts.find(({ call }) => call.purpose === 'compensate')?.failure;
  run.halts = [];
  if (failure) offerFailedUndo(draft, failure, request !== undefined);
  else if (request) {
    openCall(draft, { step, key, request, purpose: 'compensate', index: 0, private: undo.private });
  }
  return true;
}

/** With no call open and no outcome unknown: undoes one finished task, or ends the run. */
export function windDown(draft: Draft, stop: Stop): void {
  const { run, workflow } = draft;
  const { step } = run;
  const isWhole = step?.phase === 'running' && step.results.every(Boolean);
  if (isWhole && step.transition.work?.kind !== 'prefetch') finishStep(draft, step);

  const { ending, onlyModelsRemain } = stateOf(workflow, run.state);
  if (
    stop.error &&
    run.wrote &&
    onlyModelsRemain &&
    (ending?.status ?? 'completed') === 'completed'
  ) {
    const { step: stage, code } = stop.error;
    run.warnings = run.warnings.concat(`the work is done, but ${stage} gave no answer: ${code}`);
    run.result = NULL;
    run.status = 'completed';
  } else if (!compensate(draft, stop)) {
    run.halts = [];
    run.status = stop.status;
    run.error = stop.error;
    run.rejection = stop.rejection;
  }
}
