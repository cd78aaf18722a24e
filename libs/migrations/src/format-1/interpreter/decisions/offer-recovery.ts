import { writeJson } from '@interlock/json';
import type { Transition } from '../../plan';
import type { StepFailure } from '../outcome';
import type { Halt } from '../request';
import type { Draft } from '../run';
import { tryTo } from '../step-error';
import { OPERATORS } from './decision';
import { ABANDON, agents, ESCALATE, operators } from './escalate';
import { askAgent } from './model-decision';
import { offersOf } from './offer-choice';
import { type DecisionSpec, openDecision } from './open-decision';

const RETRY = agents('retry', 'retry_step', 'Run the failed step again');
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
