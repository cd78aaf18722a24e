import {
  compileExpression,
  type FieldPath,
  requestExpressions,
  tasksOf,
  type Transition,
  type WaitOptions,
} from '@interlock/plan';
import type { StoredRequests } from '../changes/wait-changes';
import type { Draft } from '../draft';
import type { Halt } from '../failure';
import type { Step } from '../step';
import type { Mandate } from './decision';
import { openDecision } from './open-decision';

/** Whether the transition's requests are built from this variable, or this output. */
export const requestsRead = (transition: Transition, [root, name]: FieldPath): boolean =>
  requestExpressions(transition).some((source) => {
    const { reads, tests } = compileExpression(source);
    return [...reads, ...tests].some(
      ([first, second = name]) => first === root && (name === undefined || second === name),
    );
  });

/** Whether the form of a transition's approval can change the requests that it approves. */
export function formFeeds(transition: Transition): boolean {
  const form = transition.approval?.form;
  return form !== undefined && requestsRead(transition, ['outputs', form.output]);
}

interface ApprovalOptions {
  readonly requests?: StoredRequests;
  /** Without it, people approve the requests as they stand. */
  readonly withForm?: boolean;
  /** The approval is for sending a call again after its outcome was unknown. */
  readonly subject?: Halt;
}

/** An unknown outcome must be resolved, so no signal or fixed date can take the run away from it. */
const forResend = ({ timeout, notify, reminders }: Mandate): WaitOptions => ({
  timeout: timeout?.at === undefined ? timeout : undefined,
  notify,
  reminders,
});

export function offerApproval(
  draft: Draft,
  { transition, now }: Step,
  mandate: Mandate,
  { requests, withForm, subject }: ApprovalOptions,
): void {
  const { people, approvals, onReject } = mandate;
  const argumentsSchema = withForm ? transition.approval?.form?.schema : undefined;
  const approve = { people, approvals, argumentsSchema, approves: true };
  openDecision(
    draft,
    {
      reason: 'approval',
      step: transition.step,
      offers: [
        { move: 'approve', ...approve, action: { kind: 'approve' } },
        { move: 'reject', people, action: { kind: 'reject' } },
      ],
      now,
      requests,
      onReject,
      subject: subject?.call.id,
      failure: subject?.failure,
      private: transition.private ?? tasksOf(transition).some((task) => task.private),
    },
    subject ? forResend(mandate) : mandate,
  );
}
