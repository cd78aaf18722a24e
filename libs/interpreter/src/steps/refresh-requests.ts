// A request that waits to be sent or approved is built again when what it was built from has changed.
import { stateOf } from '@interlock/plan';
import { record, updateStep } from '../changes/record';
import { guardHolds } from '../data/scope';
import { type Decision, type Offer, requestsOfMove } from '../decisions/decision';
import { offersOf } from '../decisions/offer-choice';
import { notifyDeciders, showRequests } from '../decisions/open-decision';
import { type Preview, previewMoves, storePreviews } from '../decisions/preview';
import { transitionOf } from '../decisions/transition-of';
import { type Draft, trialOf } from '../draft';
import { buildAgain, unitsOf } from '../requests/build-units';
import { requestDigest } from '../requests/describe-request';
import { type Step, unfinishedUnits } from '../step';
import { tryTo } from '../step-error';
import { enterAgain } from '../trail';
import { closeWait, dropNotifications, resumeWait } from '../waits/close-wait';
import { decisionOf } from '../waits/wait';
import { automaticExit } from './automatic-exit';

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

/** Whether the guards of the run's state now give other moves, or a way on that needs no move. */
function hasOtherChoices(draft: Draft, { reason, offers }: Decision): boolean {
  if (reason !== 'gate' && reason !== 'choice') return false;
  const state = stateOf(draft.workflow, draft.run.state);
  const exitsIn = (list: readonly Offer[]): string =>
    list.flatMap(({ action }) => (action.kind === 'take' ? action.exit : [])).join();
  const { value: isSame } = tryTo(() => {
    const now = state.transitions.flatMap((_, exit) => offersOf(draft, exit));
    // A move that a control forbids is not offered either, and a guard has no part in that.
    const guarded = (list: readonly Offer[]): Offer[] =>
      list.filter((offer) => transitionOf(draft.workflow, draft.run, offer)?.guard !== undefined);
    return automaticExit(draft, state) < 0 && exitsIn(guarded(now)) === exitsIn(guarded(offers));
  });
  return !isSame;
}

/** A move that was made while the deadline's call was in flight may have lost its guard. */
function hasLostGuard(draft: Draft, { phase, units, transition: { guard }, args }: Step): boolean {
  const isUnstarted = phase === 'new' && !units;
  return isUnstarted && guard !== undefined && !tryTo(() => guardHolds(draft, guard, args)).value;
}

function askAgain(draft: Draft, decision: Decision): void {
  draft.reopened = decision;
  closeWait(draft);
}

/** Votes stay as they are, unless they were for a request or a choice that has now changed. */
export function refreshRequests(draft: Draft): void {
  const { run } = draft;
  const { step } = run;
  if (run.stop) return;
  if (!run.wait) resumeWait(draft);
  const decision = decisionOf(run);
  if (decision && hasOtherChoices(draft, decision)) return askAgain(draft, decision);
  if (step && hasLostGuard(draft, step)) return enterAgain(draft, run.state);
  if (decision) showAgain(draft, decision);
  if (!step?.units || step.transition.pause || isBuiltAlike(draft, step)) return;
  updateStep(draft, { outdated: true });
  if (decision?.reason !== 'approval') return;
  askAgain(draft, decision);
  updateStep(draft, { phase: 'prepare' });
}
