// The moves that Interlock itself offers when something has failed.
import { type Action, type Offer, OPERATORS } from './decision';

type PlainAction = Exclude<Action['kind'], 'take'>;

const agents = (move: string, kind: PlainAction, title: string): Offer => ({
  move,
  title,
  action: { kind },
});

export const operators = (move: string, kind: PlainAction, title: string): Offer => ({
  ...agents(move, kind, title),
  people: OPERATORS,
});

export const RETRY = agents('retry', 'retry_step', 'Run the failed step again');

export const ESCALATE = agents('escalate', 'escalate', 'Hand the decision to an operator');

export const ABANDON = operators('abandon', 'abandon_run', 'Give up and fail the run');
