// A person can reserve a decision, so that two people do not work on one case.
import { belongsTo, canSee } from '../decisions/access';
import { endClaim, setClaim } from '../decisions/claim';
import { OPERATORS } from '../decisions/decision';
import { claimProblem, legalMoves, whyNoMove } from '../decisions/legal-moves';
import type { Draft } from '../draft';
import type { EventOf } from '../events/event';
import { type NotApplied, type Refusal, refuse, UNCHANGED } from '../refusal';
import { isOverBy } from '../waits/run-timers';
import { decisionOf } from '../waits/wait';

type ClaimEvent = EventOf<'claimed' | 'released'>;

function closedProblem({ run, at }: Draft, { by, decision }: ClaimEvent): Refusal | undefined {
  if (!canSee(run, by)) return refuse('NOT_FOUND', `there is no run ${run.id}`);
  if (run.wait?.id === decision && !isOverBy(run, at)) return undefined;
  return refuse('DECISION_CLOSED', 'that decision is not open');
}

/** Claiming it again gives the claimant another hour. */
export function applyClaim(draft: Draft, event: EventOf<'claimed'>): NotApplied {
  const { run } = draft;
  const { by } = event;
  const problem = closedProblem(draft, event) ?? whyNoMove(run, by);
  if (problem) return problem;
  if (!legalMoves(run, by).some(({ people }) => people)) {
    return refuse('INVALID_MOVE', 'only a decision for people can be claimed');
  }
  setClaim(draft, by.sub);
  return undefined;
}

export function applyRelease(draft: Draft, event: EventOf<'released'>): NotApplied {
  const { run } = draft;
  const { by } = event;
  const problem = closedProblem(draft, event);
  if (problem) return problem;
  if (decisionOf(run)?.claim === undefined) return UNCHANGED;
  const refusal = belongsTo(by, OPERATORS) ? undefined : claimProblem(run, by);
  if (!refusal) endClaim(draft);
  return refusal;
}
