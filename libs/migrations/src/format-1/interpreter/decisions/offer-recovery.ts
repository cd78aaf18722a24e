import { writeJson } from '@interlock/json';
import { stateOf } from '../../lookup';
import type { Transition } from '../../plan';
import type { Draft, Halt, StepFailure } from '../run';
import { tryTo } from '../step-error';
import { type Action, type Decision, type Offer, OPERATORS } from './decision';
import { askAgent } from './model-decision';
import { offersOf } from './offer-choice';
import { type DecisionSpec, openDecision } from './open-decision';

type PlainAction = Exclude<Action['kind'], 'take'>;

const agents = (move: string, kind: PlainAction, title: string): Offer => ({
  move,
  title,
  action: { kind },
});

const operators = (move: string, kind: PlainAction, title: string): Offer => ({
  ...agents(move, kind, title),
  people: OPERATORS,
});

const RETRY = agents('retry', 'retry_step', 'Run the failed step again');
export const ESCALATE = agents('escalate', 'escalate', 'Hand the decision to an operator');
const ABANDON = operators('abandon', 'abandon_run', 'Give up and fail the run');

const CONFIRMATION = writeJson({
  type: 'object',
  properties: { output: { description: 'The reply that the call would have had.' } },
  additionalProperties: false,
});

const about = (failure: StepFailure): Pick<DecisionSpec, 'failure' | 'step' | 'private'> => ({
  failure,
  step: failure.step,
  private: failure.private ?? false,
});

/** A state machine's failed step. A designer's move whose own guard fails is not on offer. */
export function offerRecovery(
  draft: Draft,
  failure: StepFailure,
  moves: readonly Transition[],
): void {
  const written = moves.flatMap((move) => tryTo(() => offersOf(draft, move)).value ?? []);
  askAgent(draft, {
    reason: 'step_failed',
    ...about(failure),
    offers: [RETRY, ESCALATE, ...written],
  });
}

export function offerToOperator(draft: Draft, failure: StepFailure): void {
  const offers = [{ ...RETRY, people: OPERATORS }, ABANDON];
  openDecision(draft, { reason: 'escalated', ...about(failure), offers });
}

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

export function offerUnknownOutcome(draft: Draft, subject: Halt): void {
  const { step: name, request } = subject.call;
  openDecision(draft, {
    reason: 'outcome_unknown',
    ...about(subject.failure),
    subject,
    requests: [{ name, request }],
    offers: [
      {
        ...operators('confirm_done', 'confirm_done', 'It applied: go on'),
        argumentsSchema: CONFIRMATION,
      },
      operators('retry', 'resend', 'It did not apply: send it again'),
      operators('abandon', 'abandon_call', 'Leave it unknown and end the run'),
    ],
  });
}

export function offerFailedUndo(draft: Draft, failure: StepFailure, canRetry: boolean): void {
  const offers = [
    ...(canRetry ? [operators('retry', 'retry_undo', 'Send the compensation again')] : []),
    operators('confirm_done', 'confirm_undo', 'It was undone by other means'),
    operators('abandon', 'skip_undo', 'Leave it as it is'),
  ];
  const message = `compensating ${failure.step} failed: ${failure.message}`;
  openDecision(draft, { reason: 'escalated', ...about({ ...failure, message }), offers });
}

export function offerUnpark(draft: Draft, failure: StepFailure): void {
  const offers = [operators('retry', 'unpark', 'Let the run go on'), ABANDON];
  openDecision(draft, { reason: 'escalated', ...about(failure), offers });
}
