import { fieldsOf, JsonNode, type JsonText } from '@interlock/json';
import { sendAgain } from '../calls/fail-call';
import { finishUndo } from '../calls/succeed';
import { acceptOutput } from '../calls/take-reply';
import type { Halt } from '../request';
import type { Draft } from '../run';
import { beginStep } from '../steps/begin-step';
import { retryStep } from '../steps/fail-step';
import { setOutput } from '../steps/finish-step';
import { stopRun } from '../stop';
import { extendTrail, goTo, startChain } from '../trail';
import { NO_ARGUMENTS } from './arguments';
import type { Decision, Offer } from './decision';
import { escalate } from './escalate';
import { offerApproval } from './offer-approval';

export function unpark({ run }: Draft): void {
  if (run.parked) run.decision = run.parked.decision;
  run.parked = undefined;
}

function settled({ run }: Draft, subject: Halt): void {
  run.halts = run.halts.filter((halt) => halt !== subject);
}

/** The first attempt may still land, so a failure of this one proves nothing either. */
function resend(draft: Draft, subject: Halt): void {
  settled(draft, subject);
  sendAgain(draft, subject.call, { attempt: 1, denials: 0 });
}

function abandon(draft: Draft, { step, failure }: Decision, code: string): void {
  const why = failure ? ` after ${failure.code}: ${failure.message}` : '';
  const message = `an operator abandoned the run at ${step}${why}`;
  const error = { ...failure, code, message, step };
  stopRun(draft, { status: 'failed', error, final: 'an operator abandoned it' });
}

function skipUndo(draft: Draft, { step }: Decision): void {
  draft.run.warnings = draft.run.warnings.concat(`an operator left ${step} as it was, not undone`);
  finishUndo(draft, false);
}

function settleUnknown(
  draft: Draft,
  decision: Decision,
  subject: Halt,
  kind: string,
  args: JsonText,
): void {
  const { run } = draft;
  const { call } = subject;
  if (kind === 'resend' || kind === 'approve') {
    const approval =
      call.purpose === 'task' && call.effect === 'write' && run.step?.transition.approval;
    if (kind === 'resend' && approval && run.step) {
      offerApproval(draft, run.step, approval, decision.requests ?? [], subject);
    } else resend(draft, subject);
  } else if (kind === 'confirm_done') {
    settled(draft, subject);
    acceptOutput(draft, call, fieldsOf(args).get('output') ?? NO_ARGUMENTS, false);
  } else if (kind === 'abandon_call') {
    settled(draft, subject);
    if (call.purpose === 'compensate') return skipUndo(draft, decision);
    extendTrail(draft, { transition: call.step, actor: 'deterministic', ok: false });
    run.warnings = run.warnings.concat(`whether ${call.step} applied is still unknown`);
    abandon(draft, decision, 'OUTCOME_UNKNOWN');
    if (run.stop) run.stop = { ...run.stop, final: 'an operator abandoned it' };
  }
  // After a `reject`, the outcome is as unknown as before, and goes back to the operators.
}

function takeApproval(draft: Draft, decision: Decision, approved: boolean, args: JsonText): void {
  const { run } = draft;
  const approval = run.step?.transition.approval;
  if (!run.step || !approval) return;
  if (!approved) {
    return goTo(draft, approval.onReject, 'rejection', decision.step);
  }
  if (approval.form) setOutput(draft, approval.form.output, args, decision.private);
  run.step = { ...run.step, phase: 'running' };
}

/** Does what a move says, once the decision that offered it is closed. */
export function carryOut(draft: Draft, decision: Decision, offer: Offer, args: JsonText): void {
  const { action, move, people } = offer;
  startChain(draft);
  if (action.kind === 'take') {
    const { transition } = action;
    const { step, stateName } = draft.run;
    if (step) draft.departures.push({ step, stateName, succeeded: false });
    const grants = transition.approvesTarget ? decision.requestDigest : undefined;
    return beginStep(draft, transition, new JsonNode(args), grants);
  }
  extendTrail(draft, { transition: move, actor: people ? 'human' : 'agent', ok: true });
  if (decision.subject) return settleUnknown(draft, decision, decision.subject, action.kind, args);

  switch (action.kind) {
    case 'approve':
    case 'reject':
      return takeApproval(draft, decision, action.kind === 'approve', args);
    case 'retry_step':
      return retryStep(draft);
    case 'escalate':
      return escalate(draft, decision);
    case 'unpark':
      return unpark(draft);
    case 'abandon_run':
      unpark(draft);
      return abandon(draft, decision, 'ABANDONED');
    case 'confirm_undo':
      return finishUndo(draft, true);
    case 'skip_undo':
      return skipUndo(draft, decision);
    case 'abandon_call':
    case 'confirm_done':
    case 'resend':
    case 'retry_undo':
    // With its decision closed, a compensation that is still on the stack is sent again.
  }
}
