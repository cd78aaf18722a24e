// Everyone who approves a move approves the same arguments.
import { type JsonText, valueKey } from '@interlock/json';
import { validate } from '@interlock/plan';
import { record, share } from '../changes/record';
import type { Voting } from '../changes/wait-changes';
import { areIndependent } from '../controls/independence';
import { type Draft, report } from '../draft';
import type { EventOf } from '../events/event';
import type { Refusal } from '../refusal';
import { unitsOf } from '../requests/build-units';
import { requestDigest } from '../requests/describe-request';
import { reportFailure } from '../steps/step-failure';
import type { Unit } from '../unit';
import { closeWait, dropNotifications } from '../waits/close-wait';
import { endClaim } from './claim';
import {
  type Decision,
  NO_ARGUMENTS,
  type Offer,
  type Proposal,
  requestsOfMove,
  type Vote,
} from './decision';
import { privacyProblem } from './legal-moves';
import { formFeeds } from './offer-approval';
import { notifyDeciders, showRequests } from './open-decision';
import { type Preview, previewForm, previewMoves, storePreviews } from './preview';

const needsArguments = ({ argumentsSchema }: Offer): boolean =>
  argumentsSchema !== undefined && validate(argumentsSchema, NO_ARGUMENTS) !== undefined;

/** The arguments that the earlier votes for this move have, if this vote is for them too. */
export function sharedArguments(
  { votes, proposal }: Decision,
  offer: Offer,
  given: JsonText | undefined,
): JsonText | undefined {
  const { move } = offer;
  if (!votes.some((vote) => vote.move === move)) return undefined;
  const standing = proposal?.move === move ? proposal.arguments : NO_ARGUMENTS;
  if (given === undefined || valueKey(given) === valueKey(standing)) return standing;
  // Where the form may be left empty, `{}` is an answer of its own.
  return given === NO_ARGUMENTS && needsArguments(offer) ? standing : undefined;
}

/** The decision's requests with a new proposal. Undefined if no proposal can change them. */
function previewsWith(
  draft: Draft,
  decision: Decision,
  proposal?: Proposal,
): Preview[] | undefined {
  const { reason, offers, now } = decision;
  if (reason !== 'approval') {
    const previews = previewMoves(draft, offers, now, proposal);
    return previews.length > 0 ? previews : undefined;
  }
  const transition = draft.run.step?.transition;
  const feeds = proposal && transition && formFeeds(transition);
  return feeds ? [previewForm(draft, decision, proposal)] : undefined;
}

/**
 * A form that may be left empty makes a request by default. If the first proposal makes another, a
 * vote with no arguments that is already on its way was meant for the default.
 */
function overridesDefault(
  draft: Draft,
  decision: Decision,
  proposal: Proposal,
  units: readonly Unit[],
): boolean {
  const previews = previewsWith(draft, decision, { ...proposal, arguments: NO_ARGUMENTS });
  const byDefault = unitsOf(previews?.find(({ move }) => move === proposal.move)?.built ?? []);
  return byDefault.length > 0 && requestDigest(byDefault) !== requestDigest(units);
}

function keepOpen(draft: Draft, voting: Voting, previews?: readonly Preview[]): void {
  record(draft, 'voted', voting);
  endClaim(draft);
  if (previews) showRequests(draft, storePreviews(draft, previews));
  if (!voting.renewed) return;
  dropNotifications(draft);
  notifyDeciders(draft);
}

/** Counts a vote. When the move has enough votes, closes the decision and reports the move. */
export function castVote(
  draft: Draft,
  decision: Decision,
  offer: Offer,
  { by: caller, comment }: EventOf<'moved'>,
  args: JsonText,
  agrees: boolean,
): Refusal | undefined {
  const [move, by] = [offer.move, caller.sub];
  const vote: Vote = { move, by, comment };
  const own = offer.argumentsSchema ? { move, by, arguments: args } : undefined;
  const proposal: Proposal | undefined = agrees ? decision.proposal : own;
  const isNew = proposal !== decision.proposal;
  const restarts = isNew && decision.votes.length > 0;
  const others = decision.votes.filter((each) => each.by !== by);
  const votes = restarts ? [vote] : others.concat(vote);
  const voters = votes.filter((each) => each.move === move);
  const hasCount = voters.length >= (offer.approvals ?? 1);

  const previews =
    isNew && (offer.approves || !hasCount) && previewsWith(draft, decision, proposal);
  const preview = (previews || []).find((each) => each.move === move);
  const units = preview ? unitsOf(preview.built) : requestsOfMove(decision, move);
  const refusal = privacyProblem(draft.run, offer, caller, units);
  if (refusal) return refusal;

  const subjects = voters.map((each) => each.by);
  const violation = offer.approves ? preview?.violation : undefined;
  if (hasCount && (!offer.approves || violation || areIndependent(draft, subjects, units))) {
    closeWait(draft);
    const mover = args === NO_ARGUMENTS ? undefined : (proposal?.by ?? by);
    report(draft, { kind: 'move_made', decision, offer, made: { args, mover, votes: voters } });
  } else if (violation) {
    closeWait(draft);
    reportFailure(draft, violation);
  } else {
    const isOptional = isNew && proposal !== undefined && !needsArguments(offer);
    const replaces = restarts || (isOptional && overridesDefault(draft, decision, proposal, units));
    // Under the same id, going back to an earlier vote would look like a repeat of it.
    const renewed = replaces || others.length < decision.votes.length;
    const stored = proposal && {
      ...proposal,
      arguments: share(draft, proposal.arguments),
      replaces: replaces || proposal.replaces,
    };
    keepOpen(draft, { votes, proposal: stored, renewed }, previews || undefined);
  }
  return undefined;
}
