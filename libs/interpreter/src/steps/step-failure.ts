import { holdsPrivateData } from '../data/provenance';
import { type Draft, report } from '../draft';
import type { Failure } from '../events/outcome';
import type { StepFailure } from '../failure';

/** A failure in building the current step. Its message may quote any output that the step read. */
export const failureHere = ({ run }: Draft, failure: Failure): StepFailure => ({
  ...failure,
  step: run.step?.transition.step ?? run.stateName,
  private: run.step?.transition.private ?? holdsPrivateData(run),
});

export function reportFailure(draft: Draft, failure: Failure): void {
  report(draft, { kind: 'step_failed', failure: failureHere(draft, failure) });
}
