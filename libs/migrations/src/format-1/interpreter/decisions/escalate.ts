import { stateOf } from '../../lookup';
import type { StepFailure } from '../outcome';
import type { Draft } from '../run';
import { type Action, type Decision, type Offer, OPERATORS } from './decision';
import { openDecision } from './open-decision';

type PlainAction = Exclude<Action['kind'], 'take'>;

export const agents = (move: string, kind: PlainAction, title: string): Offer => ({
  move,
  title,
  action: { kind },
});

export const operators = (move: string, kind: PlainAction, title: string): Offer => ({
  ...agents(move, kind, title),
  people: OPERATORS,
});

export const ESCALATE = agents('escalate', 'escalate', 'Hand the decision to an operator');

export const ABANDON = operators('abandon', 'abandon_run', 'Give up and fail the run');

/** Gives the agent's moves to the operators. Moves that were people's stay theirs. */
export function escalate(draft: Draft, from: Decision, why?: StepFailure): void {
  const offers = from.offers
    .filter(({ action }) => action.kind !== 'escalate')
    .map((offer) => ({ ...offer, people: offer.people ?? OPERATORS }))
    .concat({ ...ABANDON, people: OPERATORS });
  const { step, deadline, onTimeout } = from;
  const spec = {
    step,
    offers,
    deadline,
    onTimeout,
    failure: from.failure ?? why,
    private: from.private,
  };
  // Only a model can escalate a choice, and people were not told of it while the model had it.
  const notify =
    from.reason === 'choice' ? stateOf(draft.workflow, draft.run.state).wait?.notify : undefined;
  openDecision(draft, { reason: 'escalated', ...spec }, { notify });
}
