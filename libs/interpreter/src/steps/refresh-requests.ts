// A request that waits to be sent or approved is built again when what it was built from has changed.
import { record, updateStep } from '../changes/record';
import { type Decision, requestsOfMove } from '../decisions/decision';
import { notifyDeciders, showRequests } from '../decisions/open-decision';
import { type Preview, previewMoves, storePreviews } from '../decisions/preview';
import { type Draft, trialOf } from '../draft';
import { buildAgain, unitsOf } from '../requests/build-units';
import { requestDigest } from '../requests/describe-request';
import { type Step, unfinishedUnits } from '../step';
import { tryTo } from '../step-error';
import { closeWait, dropNotifications, resumeWait } from '../waits/close-wait';
import { decisionOf } from '../waits/wait';

export function isBuiltAlike(draft: Draft, step: Step): boolean {
  const { value: built } = tryTo(() => buildAgain(trialOf(draft), step));
  if (!built || built.length !== step.units?.length) return false;
  return unfinishedUnits(step).every(([index, unit]) => {
    const again = built[index]?.unit;
    return again && requestDigest([again]) === requestDigest([unit]);
  });
}

function showAgain(draft: Draft, decision: Decision): void {
  const { offers, now, proposal } = decision;
  const previews = previewMoves(draft, offers, now, proposal);
  const changed = changedPreviews(decision, previews);
  if (changed.length === 0) return;
  if (!approvesAny(decision, changed)) return showRequests(draft, storePreviews(draft, previews));
  record(draft, 'voted', { votes: [], renewed: true });
  showRequests(draft, storePreviews(draft, previewMoves(draft, offers, now)));
  dropNotifications(draft);
  notifyDeciders(draft);
}

export const changedPreviews = (decision: Decision, previews: readonly Preview[]): Preview[] =>
  previews.filter(
    ({ move, built }) =>
      requestDigest(unitsOf(built)) !== requestDigest(requestsOfMove(decision, move)),
  );

export const approvesAny = ({ offers }: Decision, previews: readonly Preview[]): boolean =>
  offers.some(({ move, approves }) => approves && previews.some((each) => each.move === move));

/** Votes stay as they are, unless they were for a request that has now changed. */
export function refreshRequests(draft: Draft): void {
  const { run } = draft;
  const { step } = run;
  if (run.stop) return;
  if (!run.wait) resumeWait(draft);
  const decision = decisionOf(run);
  if (decision) showAgain(draft, decision);
  if (!step?.units || step.transition.pause || isBuiltAlike(draft, step)) return;
  updateStep(draft, { outdated: true });
  if (decision?.reason !== 'approval') return;
  closeWait(draft);
  updateStep(draft, { phase: 'prepare' });
}
