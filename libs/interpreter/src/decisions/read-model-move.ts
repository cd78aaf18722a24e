import { checkJson } from '@interlock/json';
import type { Completion } from '../calls/read-answer';
import { record, updateRun } from '../changes/record';
import { type Draft, report } from '../draft';
import { agentOffers, NO_ARGUMENTS } from './decision';
import { argumentsProblem } from './legal-moves';

/**
 * Reports the move that the model chose. If the choice is not valid, returns what the model must
 * correct.
 */
export function readModelMove(draft: Draft, { toolCalls = [] }: Completion): string | undefined {
  const { run } = draft;
  const { deliberation } = run;
  if (!deliberation) return undefined;
  const offers = agentOffers(deliberation);
  const [called, another] = toolCalls;
  const offer = offers.find(({ move }) => move === called?.name);
  if (!called || another || !offer) {
    return `call exactly one of these tools: ${offers.map(({ move }) => move).join(', ')}`;
  }
  const given = checkJson(called.arguments.trim() || NO_ARGUMENTS);
  if (!given.ok) return 'the arguments must be one JSON object';
  const refusal = argumentsProblem(draft, deliberation, offer, given.json);
  if (refusal) return refusal.message;

  record(draft, 'deliberation', null);
  if (offer.action.kind === 'retry_step') {
    updateRun(draft, { modelRetries: (run.modelRetries ?? 0) + 1 });
  }
  const made = { args: given.json, votes: [] };
  report(draft, { kind: 'move_made', decision: deliberation, offer, made });
  return undefined;
}
