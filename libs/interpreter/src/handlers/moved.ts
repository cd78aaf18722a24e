import { type JsonText, valueKey } from '@interlock/json';
import { exitsOf, stateOf } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import { record, share } from '../changes/record';
import { learnArguments, setArgumentsPrivate } from '../data/arguments';
import { holdsPrivateData } from '../data/provenance';
import { canSee, isPrivileged, messageFor } from '../decisions/access';
import { type Decision, NO_ARGUMENTS, type Offer } from '../decisions/decision';
import { argumentsProblem, callerProblem, guardRefusal } from '../decisions/legal-moves';
import { previewForm, previewMoves } from '../decisions/preview';
import { transitionOf } from '../decisions/transition-of';
import { castVote, sharedArguments } from '../decisions/votes';
import type { Draft } from '../draft';
import type { Caller, EventOf } from '../events/event';
import { type NotApplied, type Refusal, refuse, UNCHANGED } from '../refusal';
import { unitsOf } from '../requests/build-units';
import type { MoveRecord, Run } from '../run';
import { isOverBy } from '../waits/run-timers';
import { decisionOf } from '../waits/wait';

function whyNotOffered({ run, workflow }: Draft, move: string): Refusal {
  const { reason, offers = [] } = decisionOf(run) ?? {};
  const isChoice = reason === 'choice' || reason === 'gate';
  const state = stateOf(workflow, run.state);
  const written = workflow.states.flatMap(exitsOf).find(({ name }) => name === move);
  const shown = quoted(move);
  if (written?.actor === 'deterministic') {
    return refuse('INVALID_MOVE', `${shown} is deterministic: the runtime takes it by itself`);
  }
  const guard = isChoice && state.transitions.find(({ name }) => name === move)?.guard;
  if (guard) return guardRefusal(move, guard);

  const hint = didYouMean(
    move,
    offers.map((offer) => offer.move),
  );
  return refuse('INVALID_MOVE', `there is no move ${shown} here${hint}`);
}

/** The same move that this caller has already made at this decision, if there is one. */
function repeated(run: Run, event: EventOf<'moved'>): MoveRecord | undefined {
  const { decision, by, move, arguments: given } = event;
  const made = run.moves.find(
    (each) => each.decision === decision && each.by === by.sub && each.move === move,
  );
  if (!made || given === undefined || given === NO_ARGUMENTS) return made;
  return valueKey(given) === valueKey(made.arguments) ? made : undefined;
}

/** Whether this person is shown a private request, or makes one by what they enter. */
function showsPrivateRequest(
  draft: Draft,
  decision: Decision,
  offer: Offer,
  by: Caller,
  args: JsonText,
): boolean {
  const { run } = draft;
  if (!offer.people || !isPrivileged(run, by)) return false;
  if (decision.requests?.some((request) => request.private)) return true;
  if (args === NO_ARGUMENTS || !holdsPrivateData(run)) return false;
  const proposal = { move: offer.move, by: by.sub, arguments: args };
  const previews =
    decision.reason === 'approval'
      ? [previewForm(draft, decision, proposal)]
      : previewMoves(draft, [offer], decision.now, proposal);
  return previews.some(({ built }) => unitsOf(built).some((unit) => unit.private));
}

function move(draft: Draft, event: EventOf<'moved'>): NotApplied {
  const { run, workflow, at } = draft;
  const { by, move: name } = event;
  if (!canSee(run, by)) return refuse('NOT_FOUND', `there is no run ${run.id}`);
  const earlier = repeated(run, event);
  if (earlier) {
    if (!event.comment || event.comment === earlier.comment) return UNCHANGED;
    return refuse('INVALID_MOVE', 'your move is already counted, so this comment was not kept');
  }

  const decision = decisionOf(run);
  if (run.wait?.id !== event.decision)
    return refuse('DECISION_CLOSED', 'that decision is not open');
  // The timer may fire late, but a move after the deadline is still refused.
  if (isOverBy(run, at)) {
    return refuse('DECISION_CLOSED', 'the time for that decision has run out');
  }
  if (event.request !== undefined && event.request !== decision?.requestDigest) {
    return refuse('DECISION_CLOSED', 'that decision is about another request');
  }
  const offer = decision?.offers.find((candidate) => candidate.move === name);
  if (!decision || !offer) return whyNotOffered(draft, name);
  const shared = sharedArguments(decision, offer, event.arguments);
  const args = shared ?? event.arguments ?? NO_ARGUMENTS;
  const refusal = callerProblem(run, offer, by) ?? argumentsProblem(draft, decision, offer, args);
  if (refusal) return refusal;

  const step = transitionOf(workflow, run, offer)?.step ?? decision.step;
  const form = offer.action.kind === 'approve' && run.step?.transition.approval?.form?.output;
  learnArguments(draft, args, form ? [step, form] : [step]);
  const isPrivate = showsPrivateRequest(draft, decision, offer, by, args);
  if (isPrivate && !decision.private) record(draft, 'decision_hidden', null);
  if (offer.action.kind === 'take' && !shared) {
    setArgumentsPrivate(draft, step, isPrivate && args !== NO_ARGUMENTS);
  }
  record(draft, 'moved', {
    decision: decision.id,
    step,
    by: by.sub,
    actor: offer.people ? 'human' : 'agent',
    move: name,
    arguments: share(draft, args),
    private: run.private || decision.private || isPrivate,
  });
  return castVote(draft, decisionOf(run) ?? decision, offer, event, args, shared !== undefined);
}

export function applyMove(draft: Draft, event: EventOf<'moved'>): NotApplied {
  const notApplied = move(draft, event);
  if (notApplied?.kind !== 'refused') return notApplied;
  return { ...notApplied, message: messageFor(event.by, notApplied) };
}
