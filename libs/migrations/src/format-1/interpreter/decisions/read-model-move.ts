import { checkJson } from '@interlock/json';
import type { Completion } from '../calls/read-answer';
import type { Draft } from '../run';
import { argumentsProblem, NO_ARGUMENTS } from './arguments';
import { carryOut } from './carry-out';
import { agentsOffers } from './decision';

/** Makes the move that the model called, or says what it must mend. */
export function takeModelsChoice(draft: Draft, { toolCalls = [] }: Completion): string | undefined {
  const { run } = draft;
  const { deliberation } = run;
  if (!deliberation) return undefined;
  const offers = agentsOffers(deliberation);
  const [called, another] = toolCalls;
  const offer = offers.find(({ move }) => move === called?.name);
  if (!called || another || !offer) {
    return `call exactly one of these tools: ${offers.map(({ move }) => move).join(', ')}`;
  }
  const given = checkJson(called.arguments.trim() || NO_ARGUMENTS);
  if (!given.ok) return 'the arguments must be one JSON object';
  const problem = argumentsProblem(run, offer, given.json);
  if (problem) return problem;

  run.deliberation = undefined;
  carryOut(draft, deliberation, offer, given.json);
  return undefined;
}
