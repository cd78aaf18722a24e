import { fieldsOf } from '@interlock/json';
import { exitsOf, stateOf, toolOf, validate } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import { wakeAt } from '../effects';
import type { EventOf } from '../event';
import { isToolRequest } from '../request';
import type { Draft } from '../run';
import { learnSecrets, routePaths } from '../secrets';
import { type Objection, type Refusal, refuse, UNCHANGED } from '../verdict';
import { canSee } from './access';
import { carryOut } from './carry-out';
import type { Decision } from './decision';
import { argumentsProblem, callerProblem, NO_ARGUMENTS } from './legal-moves';
import { closeDecision } from './open-decision';

function whyNotOffered({ run, workflow }: Draft, decision: Decision, move: string): Refusal {
  const isChoice = decision.reason === 'choice' || decision.reason === 'gate';
  const state = stateOf(workflow, run.state);
  const written = workflow.states.flatMap(exitsOf).find(({ name }) => name === move);
  const shown = quoted(move);
  if (written?.actor === 'deterministic') {
    return refuse('INVALID_MOVE', `${shown} is deterministic: the runtime takes it by itself`);
  }
  const guard = isChoice && state.transitions.find(({ name }) => name === move)?.guard;
  if (guard) return refuse('INVALID_MOVE', `the guard of ${move} does not hold: \`${guard}\``);

  const hint = didYouMean(
    move,
    decision.offers.map((offer) => offer.move),
  );
  return refuse('INVALID_MOVE', `there is no move ${shown} here${hint}`);
}

/** An operator who gives a lost reply must give one that the tool could have. */
function confirmationProblem(
  { workflow }: Draft,
  { subject }: Decision,
  event: EventOf<'moved'>,
): Refusal | undefined {
  const request = subject?.call.request;
  const output =
    event.move === 'confirm_done' && event.arguments && fieldsOf(event.arguments).get('output');
  if (!output || !request || !isToolRequest(request)) return undefined;
  const schema = toolOf(workflow, request.tool).outputSchema;
  const problem = schema && validate(schema, output, 'arguments.output');
  return problem ? refuse('INVALID_ARGUMENTS', problem) : undefined;
}

export function applyMove(draft: Draft, event: EventOf<'moved'>): Objection {
  const { run, workflow, at } = draft;
  const { by, move, arguments: args = NO_ARGUMENTS } = event;
  if (!canSee(run, by)) return refuse('NOT_FOUND', `there is no run ${run.id}`);
  const isRepeat = run.moves.some(
    (made) =>
      made.decision === event.decision &&
      made.by === by.sub &&
      made.move === move &&
      made.arguments === args,
  );
  if (isRepeat) return UNCHANGED;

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
  const offer = decision.offers.find((candidate) => candidate.move === move);
  if (!offer) return whyNotOffered(draft, decision, move);
  const refusal =
    callerProblem(run, offer, by) ??
    argumentsProblem(run, offer, args) ??
    confirmationProblem(draft, decision, event);
  if (refusal) return refusal;

  const step = offer.action.kind === 'take' ? offer.action.transition.step : decision.step;
  learnSecrets(draft, args, routePaths(workflow, 'outputs', step));
  const actor = offer.people ? 'human' : 'agent';
  const record = { decision: decision.id, step, by: by.sub, actor, move, arguments: args } as const;
  run.moves = run.moves.concat({ ...record, private: run.private || decision.private });

  const votes = decision.votes.concat({ move, by: by.sub });
  if (votes.filter((vote) => vote.move === move).length < (offer.approvals ?? 1)) {
    run.decision = { ...decision, votes };
    return undefined;
  }
  closeDecision(draft);
  carryOut(draft, decision, offer, args);
  return undefined;
}
