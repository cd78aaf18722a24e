import { tasksOf } from '../../lookup';
import type { Approval } from '../../plan';
import type { Halt, Unit } from '../request';
import type { Draft, Step } from '../run';
import { audienceOf, openDecision } from './open-decision';

/** With `subject`, the approval is for sending a write again after its outcome was unknown. */
export function offerApproval(
  draft: Draft,
  { transition, args }: Step,
  approval: Approval,
  requests: readonly Unit[],
  subject?: Halt,
): void {
  const people = audienceOf(draft, approval.gate, args);
  const { approvals } = approval.gate;
  const argumentsSchema = approval.form?.schema;
  openDecision(
    draft,
    {
      reason: 'approval',
      step: transition.step,
      offers: [
        { move: 'approve', people, approvals, argumentsSchema, action: { kind: 'approve' } },
        { move: 'reject', people, action: { kind: 'reject' } },
      ],
      requests,
      subject,
      failure: subject?.failure,
      private: transition.private ?? tasksOf(transition).some((task) => task.private),
    },
    approval,
  );
}
