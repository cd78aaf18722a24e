import { JsonNode, type JsonText, kindOf, trustJson } from '@interlock/json';
import { holds } from '../../expressions/compile-expression';
import { validate } from '../../json-schema';
import { scopeOf } from '../requests/prepare-units';
import type { Run } from '../run';
import { maskText } from '../secrets';
import { tryTo } from '../step-error';
import type { Offer } from './decision';

export const NO_ARGUMENTS: JsonText = trustJson('{}');

/** What a model that decides was told to mend. */
export function argumentsProblem(run: Run, offer: Offer, args: JsonText): string | undefined {
  const { move, argumentsSchema, action } = offer;
  if (kindOf(args) !== 'object') return 'the arguments must be a JSON object';
  if (!argumentsSchema && args !== NO_ARGUMENTS) {
    return `the move ${move} takes no arguments`;
  }
  const problem = argumentsSchema && validate(argumentsSchema, args, 'arguments');
  if (problem) return problem;

  const guard = action.kind === 'take' ? action.transition.guard : undefined;
  if (guard === undefined) return undefined;
  const { value, failure } = tryTo(() => holds(guard, scopeOf(run, new JsonNode(args))));
  if (failure) return maskText(run, failure.message);
  return value ? undefined : `the guard of ${move} does not hold: \`${guard}\``;
}
