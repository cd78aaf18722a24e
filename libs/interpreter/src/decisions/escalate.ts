import { stateOf } from '@interlock/plan';
import { record } from '../changes/record';
import type { Draft } from '../draft';
import type { Failure } from '../events/outcome';
import type { StepFailure } from '../failure';
import { timeoutOf } from '../waits/open-wait';
import { type Decision, OPERATORS } from './decision';
import { openWithRequests } from './open-with-requests';
import { ABANDON } from './recovery-moves';

type Escalated = Pick<Decision, 'reason' | 'step' | 'offers' | 'private' | 'failure' | 'timers'>;

/**
 * Opens the same decision for people: operators get the agent's moves, and human moves keep their
 * gates.
 */
export function escalate(draft: Draft, from: Escalated, why?: StepFailure): void {
  const offers = from.offers
    .filter(({ action }) => action.kind !== 'escalate')
    .map((offer) => ({ ...offer, people: offer.people ?? OPERATORS }))
    .concat({ ...ABANDON, people: OPERATORS });
  const { step, failure = why } = from;
  const { at: deadline, target: onTimeout } = timeoutOf(from) ?? {};
  const spec = { step, offers, deadline, onTimeout, failure, private: from.private };
  // Only a model can escalate a choice, and people were not told of it while the model had it.
  const notify =
    from.reason === 'choice' ? stateOf(draft.workflow, draft.run.state).wait?.notify : undefined;
  openWithRequests(draft, { reason: 'escalated', ...spec }, { notify });
}

export function escalateModelDecision(draft: Draft, { code, message }: Failure): void {
  const { deliberation } = draft.run;
  if (!deliberation) return;
  record(draft, 'deliberation', null);
  escalate(draft, deliberation, { code, message, step: deliberation.step });
}
