import { valueKey } from '@interlock/json';
import { exitsOf, stateOf } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import { record, share } from '../changes/record';
import { learnSecrets, routePaths } from '../data/secrets';
import type { Draft } from '../draft';
import { wakeAt } from '../effects';
import type { EventOf } from '../event';
import type { Run } from '../run';
import { type Objection, type Refusal, refuse, UNCHANGED } from '../verdict';
import { canSee, messageFor } from './access';
import type { Decision } from './decision';
import { argumentsProblem, callerProblem, guardRefusal, NO_ARGUMENTS } from './legal-moves';
import { transitionOf } from './preview';
import { castVote, sharedArguments } from './votes';

function whyNotOffered({ run, workflow }: Draft, decision: Decision, move: string): Refusal {
  const isChoice = decision.reason === 'choice' || decision.reason === 'gate';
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
    decision.offers.map((offer) => offer.move),
  );
  return refuse('INVALID_MOVE', `there is no move ${shown} here${hint}`);
}

function isRepeat(run: Run, { decision, by, move, arguments: given }: EventOf<'moved'>): boolean {
  const made = run.moves.find(
    (each) => each.decision === decision && each.by === by.sub && each.move === move,
  );
  if (!made) return false;
  return (
    given === undefined || given === NO_ARGUMENTS || valueKey(given) === valueKey(made.arguments)
  );
}

function move(draft: Draft, event: EventOf<'moved'>): Objection {
  const { run, workflow, at } = draft;
  const { by, move: name } = event;
  if (!canSee(run, by)) return refuse('NOT_FOUND', `there is no run ${run.id}`);
  if (isRepeat(run, event)) return UNCHANGED;

  const { decision } = run;
  if (decision?.id !== event.decision)
    return refuse('DECISION_CLOSED', 'that decision is not open');
  // The timer may be late, but a move must not slip in behind it.
  if (at >= (wakeAt(run) ?? Infinity)) {
    return refuse('DECISION_CLOSED', 'the time for that decision has run out');
  }
  if (event.request !== undefined && event.request !== decision.requestDigest) {
    return refuse('DECISION_CLOSED', 'that decision is about another request');
  }
  const offer = decision.offers.find((candidate) => candidate.move === name);
  if (!offer) return whyNotOffered(draft, decision, name);
  const shared = sharedArguments(decision, offer, event.arguments);
  const args = shared ?? event.arguments ?? NO_ARGUMENTS;
  const refusal = callerProblem(run, offer, by) ?? argumentsProblem(draft, decision, offer, args);
  if (refusal) return refusal;

  const step = transitionOf(workflow, run, offer)?.step ?? decision.step;
  const form = offer.action.kind === 'approve' && run.step?.transition.approval?.form?.output;
  for (const output of form ? [step, form] : [step]) {
    learnSecrets(draft, args, routePaths(workflow, 'outputs', output));
  }
  record(draft, 'moved', {
    decision: decision.id,
    step,
    by: by.sub,
    actor: offer.people ? 'human' : 'agent',
    move: name,
    arguments: share(draft, args),
    private: run.private || decision.private,
  });
  return castVote(draft, decision, offer, event, args, shared !== undefined);
}

export function applyMove(draft: Draft, event: EventOf<'moved'>): Objection {
  const objection = move(draft, event);
  if (objection?.kind !== 'refused') return objection;
  return { ...objection, message: messageFor(event.by, objection) };
}
