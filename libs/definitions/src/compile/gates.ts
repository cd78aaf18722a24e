import type { Approval, Gate, Reminder, WaitOptions } from '@interlock/plan';
import { refuseKeys } from '../documents/keys';
import type { WrittenGate } from '../documents/waits';
import type { WrittenStep } from '../documents/workflow';
import type { Place } from '../problems';
import { milliseconds } from '../yaml/fields';
import { expression, type StepContext } from './compilation';
import { REJECT } from './targets';
import { compileInterrupts, compileTimeout } from './wait-endings';

export const needsApproval = (step: WrittenStep): boolean =>
  step.requires_approval ?? step.side_effect ?? false;

export function compileGate(
  gate: WrittenGate,
  context: StepContext,
  place = context.place.at('gate'),
): Gate {
  const excluded = place.at('exclude');
  return {
    roles: gate.roles ?? ['approver'],
    claims: gate.roles ? [] : (context.route?.content.required_claims ?? []),
    approvals: gate.approvals ?? 1,
    allowInitiator: gate.allow_initiator ?? false,
    exclude: gate.exclude && expression(context, gate.exclude, excluded, ['string', 'array']),
  };
}

function addNotifier(tool: string, place: Place, { attachments }: StepContext): string {
  attachments.addTool(attachments.capability(tool, place), place);
  return tool;
}

function compileReminders(
  { remind, timeout }: WrittenGate,
  place: Place,
  context: StepContext,
): Reminder[] | undefined {
  const { problems } = context;
  return remind?.map(({ after, notify, add_roles: addRoles }, index) => {
    const at = place.at('remind', index);
    const afterMs = milliseconds(after);
    if (!notify && !addRoles) {
      problems.error(at, 'MISSING_KEY', 'a reminder needs "notify" or "add_roles"');
    }
    if (timeout && afterMs >= milliseconds(timeout)) {
      const message = `the gate times out after ${timeout}, so this reminder is never due; make "after" shorter`;
      problems.error(at.at('after'), 'INVALID_VALUE', message);
    }
    return { afterMs, notify: notify && addNotifier(notify, at.at('notify'), context), addRoles };
  });
}

/** What can happen while a gate or a question is open. */
export const compileWaitOptions = (
  gate: WrittenGate,
  context: StepContext,
  place = context.place.at('gate'),
): WaitOptions => ({
  timeout: compileTimeout(gate, place, context, REJECT),
  notify: gate.notify ? [addNotifier(gate.notify, place.at('notify'), context)] : undefined,
  interrupts: compileInterrupts(gate, place, context),
  reminders: compileReminders(gate, place, context),
});

export function refuseExtraMoves(gate: WrittenGate, { place, problems }: StepContext): void {
  const reason =
    'is only for a stage of "type: human_gate"; in a state machine, write another human transition';
  refuseKeys(gate, ['moves'], reason, { place: place.at('gate'), problems });
}

export const rejectionTarget = (gate: WrittenGate, { target, place }: StepContext): string =>
  target(gate.on_reject ?? REJECT, place.at('gate', 'on_reject'));

/** The step's own name is taken by its reply. */
export const formOutputOf = (step: string): string => `${step}_approval`;

export function compileApproval(gate: WrittenGate, context: StepContext): Approval {
  refuseExtraMoves(gate, context);
  return {
    ...compileWaitOptions(gate, context),
    gate: compileGate(gate, context),
    onReject: rejectionTarget(gate, context),
    form: gate.form && { schema: gate.form, output: formOutputOf(context.name) },
  };
}

export const refuseIdleGate = (step: WrittenStep, context: StepContext): void =>
  refuseKeys(step, ['gate'], 'needs "side_effect: true" or "requires_approval: true"', context);
