import type { WaitOptions } from '@interlock/plan';
import type { Draft } from '../draft';
import { StepError } from '../step-error';
import { type DecisionSpec, openDecision } from './open-decision';
import { previewMoves, storePreviews } from './preview';

/**
 * Opens a decision with the requests that its moves lead to. Nobody is asked to approve what a control
 * forbids: such a move is not offered, and if it was all that there was to decide, the state fails.
 */
export function openWithRequests(draft: Draft, spec: DecisionSpec, wait?: WaitOptions): void {
  const previews = previewMoves(draft, spec.offers, draft.at);
  const approving = new Set(spec.offers.flatMap(({ move, approves }) => (approves ? move : [])));
  const forbidden = previews.filter(({ move, violation }) => violation && approving.has(move));
  const allowed = previews.filter((preview) => !forbidden.includes(preview));
  const violation = forbidden[0]?.violation;
  if (violation && spec.reason === 'gate' && forbidden.length === approving.size) {
    throw new StepError(violation.code, violation.message);
  }
  const offers = spec.offers.filter((offer) => !forbidden.some(({ move }) => move === offer.move));
  const hasRequests = allowed.some(({ built }) => built.length > 0);
  const requests = hasRequests ? storePreviews(draft, allowed) : undefined;
  openDecision(draft, { ...spec, offers, requests }, wait);
}
