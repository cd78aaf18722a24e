import type { DecisionView, ProposalView } from '@interlock/api';
import { RawJson, writeJson } from '@interlock/json';

/** The decision's proposal, if it is about values. A move that has no form has nothing to propose. */
export function proposalOf({ proposal, moves }: DecisionView): ProposalView | undefined {
  if (!proposal) return undefined;
  const hasForm = moves.some(({ move, input_schema }) => move === proposal.move && input_schema);
  return hasForm || writeJson(proposal.arguments) !== '{}' ? proposal : undefined;
}

/**
 * The proposal's arguments, if this person was given them whole. A mask or a preview that was sent
 * back would be a new proposal. A vote with no arguments is for the real ones.
 */
export function wholeArguments(proposal: ProposalView): RawJson | undefined {
  if (proposal.arguments === undefined) return undefined;
  const json = writeJson(proposal.arguments);
  const partial = json.includes('[redacted]') || json.includes('"$shortened"');
  return partial ? undefined : new RawJson(json);
}
