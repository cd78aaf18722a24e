import type { Approval, Gate, WaitOptions } from '@interlock/plan';
import { refuseKeys } from '../documents/keys';
import type { WrittenStep, WrittenGate } from '../documents/workflow';
import { milliseconds } from '../yaml/fields';
import { expression, type StepContext } from './compilation';
import { REJECT } from './targets';

export const needsApproval = (step: WrittenStep): boolean =>
  step.requires_approval ?? step.side_effect ?? false;

export function compileGate(gate: WrittenGate, context: StepContext): Gate {
  const excluded = context.place.at('gate', 'exclude');
  return {
    roles: gate.roles ?? ['approver'],
    claims: gate.roles ? [] : (context.route?.content.required_claims ?? []),
    approvals: gate.approvals ?? 1,
    allowInitiator: gate.allow_initiator ?? false,
    exclude: gate.exclude && expression(context, gate.exclude, excluded, ['string', 'array']),
  };
}

export function compileWait(gate: WrittenGate, context: StepContext): WaitOptions {
  const { attachments, problems } = context;
  const place = context.place.at('gate');
  const wait: WaitOptions = {};
  if (gate.timeout) {
    const target = context.target(gate.on_timeout ?? REJECT, place.at('on_timeout'));
    wait.timeout = { afterMs: milliseconds(gate.timeout), target };
  } else refuseKeys(gate, ['on_timeout'], 'needs a "timeout"', { place, problems });
  if (gate.notify) {
    const notify = place.at('notify');
    attachments.addTool(attachments.capability(gate.notify, notify), notify);
    wait.notify = [gate.notify];
  }
  return wait;
}

export const rejectionTarget = (gate: WrittenGate, { target, place }: StepContext): string =>
  target(gate.on_reject ?? REJECT, place.at('gate', 'on_reject'));

/** The step's own name is taken by its reply. */
export const formOutputOf = (step: string): string => `${step}_approval`;

export const compileApproval = (gate: WrittenGate, context: StepContext): Approval => ({
  ...compileWait(gate, context),
  gate: compileGate(gate, context),
  onReject: rejectionTarget(gate, context),
  form: gate.form && { schema: gate.form, output: formOutputOf(context.name) },
});

export const refuseIdleGate = (step: WrittenStep, context: StepContext): void =>
  refuseKeys(step, ['gate'], 'needs "side_effect: true" or "requires_approval: true"', context);
