import type { RunView } from '@interlock/api';
import { CommandError } from '../command-error';

/** The id of the decision that the run waits for. Throws if there is none. */
export function openDecisionOf({ status, decision }: RunView): string {
  if (decision) return decision.id;
  throw new CommandError('DECISION_CLOSED', `the run is ${status}, and waits for no decision`);
}
