import { stateOf } from '@interlock/plan';
import { record } from '../changes/record';
import type { Draft } from '../draft';
import type { Failure } from '../events/outcome';
import type { StepFailure } from '../failure';
import { timeoutOf } from '../waits/open-wait';
import type { Decision } from './decision';
import { openWithRequests } from './open-with-requests';
import { forOperators } from './recovery-moves';

type Escalated = Pick<
  Decision,
  'reason' | 'step' | 'offers' | 'private' | 'failure' | 'timers' | 'subscriptions' | 'privateTime'
>;

/**
 * Opens the same decision for people: operators get the agent's moves, and human moves keep their
 * gates.
 */
export function escalate(draft: Draft, from: Escalated, why?: StepFailure): void {
  const offers = forOperators(from.offers);
  const { step, failure = why } = from;
  const { at: deadline, target: onTimeout } = timeoutOf(from) ?? {};
  const reminders = from.timers.filter((timer) => timer.name === 'reminder');
  const spec = {
    ...{
      step,
      offers,
      deadline,
      onTimeout,
      failure,
      private: from.private,
      privateTime: from.privateTime,
    },
    ...(reminders.length > 0 && { reminders }),
    ...(from.subscriptions.length > 0 && { subscriptions: from.subscriptions }),
  };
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
