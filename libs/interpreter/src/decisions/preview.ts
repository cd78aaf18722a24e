// The requests that a person's move would send. They are built on a trial, and change nothing.
import { JsonNode, type JsonText } from '@interlock/json';
import { stateOf, tasksOf, type Transition } from '@interlock/plan';
import { record } from '../changes/record';
import type { StoredRequests } from '../changes/wait-changes';
import { violationOf } from '../controls/preconditions';
import { enteredBy, publishArguments } from '../data/arguments';
import { setOutput } from '../data/outputs';
import { type Draft, trialOf } from '../draft';
import type { Failure } from '../events/outcome';
import {
  buildAgain,
  buildUnits,
  type Built,
  continuesPastItems,
  storeUnits,
} from '../requests/build-units';
import { tryTo } from '../step-error';
import { automaticExit } from '../steps/automatic-exit';
import { finishedBy, matchFinished } from '../steps/finished-units';
import { type Decision, NO_ARGUMENTS, type Offer, type Proposal } from './decision';
import { requestsRead } from './offer-approval';
import { transitionOf } from './transition-of';

export interface Preview {
  readonly move: string;
  /** None if the move leads to no call, or if its requests cannot be built yet. */
  readonly built: readonly Built[];
  /** A control forbids one of them. */
  readonly violation?: Failure;
}

function checkedPreview(trial: Draft, move: string, transition: Transition, all: Built[]): Preview {
  const verdicts = all.map(({ unit }) => unit && violationOf(trial, unit.request));
  if (!continuesPastItems(transition))
    return { move, built: all, violation: verdicts.find(Boolean) };
  return { move, built: all.filter(({ unit }, index) => unit && !verdicts[index]) };
}

/** The transition whose work follows at once, with the trial brought to where that is built. */
function callAfter(
  trial: Draft,
  move: Transition,
  args: JsonText,
  by?: string,
): Transition | undefined {
  if (move.work) return move;
  if (move.pause ?? move.set) return undefined;
  const state = stateOf(trial.workflow, move.target);
  if (state.switch !== undefined || (move.name === 'reject' && move.step !== move.name))
    return undefined;
  publishArguments(trial, move, args, by);
  record(trial, 'entered', { state: state.id, stage: move.step });
  return state.transitions[automaticExit(trial, state)];
}

function previewMove(
  draft: Draft,
  offer: Offer,
  now: number,
  proposal?: Proposal,
): Preview | undefined {
  const move = transitionOf(draft.workflow, draft.run, offer);
  if (!move || !offer.people) return undefined;
  const trial = trialOf(draft);
  const args = proposal?.arguments ?? NO_ARGUMENTS;
  const mover = args === NO_ARGUMENTS ? undefined : proposal?.by;
  const call = callAfter(trial, move, args, mover);
  const isCall =
    call && tasksOf(call).some(({ executor }) => offer.approves || executor.kind !== 'model');
  if (!call || !isCall || call.silent) return undefined;

  const own = call === move && { args: new JsonNode(args), mover };
  const all = buildUnits(trial, call, { now, ...own });
  const finished = finishedBy(trial.run, call);
  const pairs = matchFinished(
    finished,
    call,
    all.map(({ unit }) => unit),
  );
  const unsent = all.filter((_, index) => !finished[pairs.get(index) ?? -1]?.result);
  const preview = checkedPreview(trial, offer.move, call, unsent);
  // The arguments have not been entered yet, and may make the request satisfy the control.
  const reads = own ? ['args'] : ['outputs', move.step];
  const mayChange = offer.argumentsSchema && !proposal && requestsRead(call, reads);
  return mayChange ? { ...preview, violation: undefined } : preview;
}

/** For each of the people's moves that leads straight to a call. */
export function previewMoves(
  draft: Draft,
  offers: readonly Offer[],
  now: number,
  proposal?: Proposal,
): Preview[] {
  return offers.flatMap((offer) => {
    const own = proposal?.move === offer.move ? proposal : undefined;
    const { value, failure } = tryTo(() => previewMove(draft, offer, now, own));
    return failure ? { move: offer.move, built: [] } : (value ?? []);
  });
}

/** What the current step would send with these entries in the form of its approval. */
export function previewForm(draft: Draft, decision: Decision, proposal: Proposal): Preview {
  const { step } = draft.run;
  const { move } = proposal;
  const form = step?.transition.approval?.form;
  if (!step || !form) return { move, built: [] };
  const trial = trialOf(draft);
  setOutput(trial, form.output, proposal.arguments, enteredBy(proposal.by, decision.private));
  const { value: all = [] } = tryTo(() => buildAgain(trial, step));
  const unsent = all.filter((_, index) => !step.results.get(index));
  return checkedPreview(trial, move, step.transition, unsent);
}

export function storePreviews(draft: Draft, previews: readonly Preview[]): StoredRequests {
  const built = previews.flatMap(({ move, built: requests }) =>
    storeUnits(draft, requests).flatMap((unit) => (unit ? { ...unit, move } : [])),
  );
  return { built };
}
