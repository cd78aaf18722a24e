import { JsonNode, type JsonText, kindOf, trustJson } from '@interlock/json';
import { holds, validate } from '@interlock/plan';
import type { Caller } from '../event';
import { scopeOf } from '../requests/prepare-units';
import type { Run } from '../run';
import { maskText } from '../secrets';
import { tryTo } from '../step-error';
import { type Refusal, refuse } from '../verdict';
import type { Offer } from './decision';

export const NO_ARGUMENTS: JsonText = trustJson('{}');

/** Why this caller may not make this move. Offering and validating both ask here. */
export function callerProblem(
  run: Run,
  { move, people }: Offer,
  caller: Caller,
): Refusal | undefined {
  if (!people) {
    if (caller.sub === run.initiator) return undefined;
    return refuse('FORBIDDEN', `only the caller who started the run may make the move ${move}`);
  }
  if (!caller.human) return refuse('ACTOR_MISMATCH', `the move ${move} is a person's to make`);
  if (people.barred.includes(caller.sub)) {
    const why = caller.sub === run.initiator ? 'you started the run' : 'the gate excludes you';
    return refuse('FORBIDDEN', `someone else must decide, because ${why}`);
  }
  if (!people.roles.some((role) => caller.roles.includes(role))) {
    return refuse('FORBIDDEN', `the move ${move} needs the role ${people.roles.join(' or ')}`);
  }
  const missing = people.claims.filter((claim) => !caller.claims.includes(claim));
  if (missing.length > 0) {
    return refuse('FORBIDDEN', `the move ${move} needs the claim ${missing.join(' and ')}`);
  }
  if (run.decision?.votes.some(({ by }) => by === caller.sub)) {
    return refuse('FORBIDDEN', 'your approval is counted; the rest must come from other people');
  }
  return undefined;
}

export const legalMoves = (run: Run, caller: Caller): Offer[] =>
  run.decision?.offers.filter((offer) => !callerProblem(run, offer, caller)) ?? [];

export function argumentsProblem(run: Run, offer: Offer, args: JsonText): Refusal | undefined {
  const { move, argumentsSchema, action } = offer;
  if (kindOf(args) !== 'object')
    return refuse('INVALID_ARGUMENTS', 'the arguments must be a JSON object');
  if (!argumentsSchema && args !== NO_ARGUMENTS) {
    return refuse('INVALID_ARGUMENTS', `the move ${move} takes no arguments`);
  }
  const problem = argumentsSchema && validate(argumentsSchema, args, 'arguments');
  if (problem) return refuse('INVALID_ARGUMENTS', problem);

  const guard = action.kind === 'take' ? action.transition.guard : undefined;
  if (guard === undefined) return undefined;
  const { value, failure } = tryTo(() => holds(guard, scopeOf(run, new JsonNode(args))));
  if (failure) return refuse('INVALID_ARGUMENTS', maskText(run, failure.message));
  return value
    ? undefined
    : refuse('INVALID_MOVE', `the guard of ${move} does not hold: \`${guard}\``);
}
