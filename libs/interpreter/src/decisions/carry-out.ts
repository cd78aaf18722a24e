import { fieldsOf } from '@interlock/json';
import { stateOf } from '@interlock/plan';
import { settleHalts } from '../calls/open-call';
import { reconcileAgain } from '../calls/reconcile';
import { finishUndo } from '../calls/succeed';
import { acceptOutput } from '../calls/take-reply';
import { record, share, updateRun, updateStep } from '../changes/record';
import { enteredBy, learnArguments, setArgumentsOfModel } from '../data/arguments';
import { setOutput } from '../data/outputs';
import { DEADLINE_UNDECIDED, noteReader } from '../deadlines/doubts';
import { closeDeadline, updateDeadline } from '../deadlines/open-deadlines';
import type { Draft } from '../draft';
import type { Halt } from '../failure';
import { requestDigest } from '../requests/describe-request';
import { noteChoice } from '../restore/divergence';
import { confirmFailure, sendReleased } from '../restore/held-calls';
import { isHeld } from '../restore/restore';
import { ABANDONED } from '../run';
import { tryTo } from '../step-error';
import { retryStep, skipStep } from '../steps/recover-step';
import { stopRun, unpark } from '../stop';
import { extendTrail, goTo, startChain } from '../trail';
import {
  type CompletedMove,
  type Decision,
  type Grant,
  NO_ARGUMENTS,
  type Offer,
  requestsOfMove,
} from './decision';
import { escalate } from './escalate';
import { mandateOf, mandateOfMove } from './mandates';
import { formFeeds, offerApproval } from './offer-approval';
import { addApprovers, setDecided } from './set-decided';
import { transitionOf } from './transition-of';
import { retryNotices, skipNotices } from './unsent-notices';

function grantOf(decision: Decision, { move }: Offer, { votes }: CompletedMove): Grant {
  const seen = requestsOfMove(decision, move);
  const digest = seen.length > 0 ? requestDigest(seen) : undefined;
  return { digest, by: votes.map(({ by }) => by), now: decision.now };
}

function take(
  draft: Draft,
  decision: Decision,
  offer: Offer,
  exit: number,
  made: CompletedMove,
): void {
  const { run, workflow } = draft;
  const transition = transitionOf(workflow, run, offer);
  if (!transition) return;
  // The route's model casts no vote, so its arguments arrive only here.
  if (made.votes.length === 0) {
    learnArguments(draft, made.args, [transition.step]);
    setArgumentsOfModel(draft, transition.step, made.args);
  }
  setDecided(draft, decision, transition.step, offer.move, made.votes);
  noteChoice(draft, decision, offer);
  noteReader(draft, transition.step, [transition.guard]);
  const start = { exit, args: share(draft, made.args), mover: made.mover };
  const mandate = mandateOfMove(draft, transition, offer);
  if (!mandate) return record(draft, 'step_began', start);
  const grant = grantOf(decision, offer, made);
  if (transition.work)
    return record(draft, 'step_began', { ...start, mandate, grant, now: grant.now });
  record(draft, 'mandate', { name: stateOf(workflow, transition.target).name, ...mandate });
  record(draft, 'step_began', { ...start, grants: grant });
}

function abandon(draft: Draft, { step, failure }: Decision, code: string): void {
  const why = failure ? ` after ${failure.code}: ${failure.message}` : '';
  const message = `an operator abandoned the run at ${step}${why}`;
  const error = { ...failure, code, message, step };
  stopRun(draft, { status: 'failed', error, final: ABANDONED });
}

function skipUndo(draft: Draft, { step }: Decision): void {
  record(draft, 'warned', `an operator left ${step} as it was, not undone`);
  finishUndo(draft, false);
}

/** The first attempt may still take effect, so if this one fails the outcome is still unknown. */
function resend(draft: Draft, subject: Halt): void {
  const { call } = subject;
  settleHalts(draft, [subject]);
  if (call.purpose === 'task' && draft.run.step?.outdated && !draft.run.stop) return;
  sendReleased(draft, call, { attempt: 1, denials: 0 });
}

function askToResend(draft: Draft, subject: Halt): void {
  const { step, stop } = draft.run;
  // An outdated request is built again, and approved then. A held one has not used its approval.
  if (subject.call.purpose !== 'task' || !step || (step.outdated && !stop) || isHeld(subject))
    return resend(draft, subject);
  const { value: mandate, failure } = tryTo(() => mandateOf(draft, step));
  if (failure) record(draft, 'warned', `nobody can be asked to approve ${subject.call.step} again`);
  else if (mandate) offerApproval(draft, step, mandate, { requests: 'subject', subject });
  else resend(draft, subject);
}

function resolveUnknown(
  draft: Draft,
  decision: Decision,
  subject: Halt,
  offer: Offer,
  made: CompletedMove,
): void {
  const { run } = draft;
  const { call } = subject;
  const { kind } = offer.action;
  if (kind === 'resend') askToResend(draft, subject);
  else if (kind === 'retry_reconcile') reconcileAgain(draft);
  else if (kind === 'approve') resend(draft, subject);
  else if (kind === 'confirm_failed') confirmFailure(draft, subject);
  else if (kind === 'confirm_done') {
    settleHalts(draft, [subject]);
    const given = fieldsOf(made.args);
    const { suppliers } = enteredBy(made.mover, false);
    const output = given.get('output') ?? NO_ARGUMENTS;
    acceptOutput(draft, call, output, { suppliers, headers: given.get('headers') });
  } else if (kind === 'abandon_call') {
    settleHalts(draft, [subject]);
    if (call.purpose === 'compensate') return skipUndo(draft, decision);
    extendTrail(draft, { transition: call.step, actor: 'deterministic', ok: false });
    record(draft, 'warned', `whether ${call.step} applied is still unknown`);
    abandon(draft, decision, 'OUTCOME_UNKNOWN');
    const stop = run.stop && { ...run.stop, final: ABANDONED };
    updateRun(draft, { stop, lastingWrite: true });
  }
  // After a `reject`, the outcome is as unknown as before, and goes back to the operators.
}

function takeApproval(draft: Draft, decision: Decision, offer: Offer, made: CompletedMove): void {
  const transition = draft.run.step?.transition;
  if (!transition || decision.onReject === undefined) return;
  setDecided(draft, decision, decision.step, offer.move, made.votes);
  if (offer.action.kind === 'reject')
    return goTo(draft, decision.onReject, 'rejection', decision.step);

  const form = offer.argumentsSchema && transition.approval?.form;
  if (form) setOutput(draft, form.output, made.args, enteredBy(made.mover, decision.private));
  if (!form || !formFeeds(transition)) return updateStep(draft, { phase: 'running' });
  updateStep(draft, { phase: 'prepare', outdated: true, grant: grantOf(decision, offer, made) });
}

function retryDeadline(draft: Draft, { deadlineIndex, failure }: Decision): void {
  const doubts = failure?.code === DEADLINE_UNDECIDED && { writers: undefined, reader: undefined };
  updateDeadline(draft, deadlineIndex, { failure: undefined, ...doubts });
}

/** An interrupt that arrives before the approved call is sent still wins. */
function keepInterrupts(draft: Draft, { subscriptions }: Decision): void {
  const interrupts = subscriptions.filter((each) => each.action === 'interrupt');
  if (interrupts.length > 0) updateRun(draft, { interrupts });
}

/** Does what a move says, once the decision that offered it is closed. */
export function carryOut(
  draft: Draft,
  decision: Decision,
  offer: Offer,
  made: CompletedMove,
): void {
  const { action, move, people } = offer;
  startChain(draft);
  if (move !== 'reject') keepInterrupts(draft, decision);
  if (action.kind === 'take') return take(draft, decision, offer, action.exit, made);
  extendTrail(draft, { transition: move, actor: people ? 'human' : 'agent', ok: true });
  if (action.kind === 'approve') addApprovers(draft, made.votes);
  if (decision.subject) return resolveUnknown(draft, decision, decision.subject, offer, made);

  switch (action.kind) {
    case 'approve':
    case 'reject':
      return takeApproval(draft, decision, offer, made);
    case 'retry_step':
      return retryStep(draft);
    case 'skip_step':
      return decision.failure && skipStep(draft, decision.failure);
    case 'escalate':
      return escalate(draft, decision);
    case 'unpark':
      return unpark(draft);
    case 'abandon_run':
      unpark(draft);
      return abandon(draft, decision, 'ABANDONED');
    case 'cancel_run':
      return stopRun(draft, { status: 'cancelled' });
    case 'retry_deadline':
      return retryDeadline(draft, decision);
    case 'skip_deadline':
      record(draft, 'warned', `an operator skipped the deadline ${decision.step}`);
      return closeDeadline(draft, decision.deadlineIndex);
    case 'retry_notices':
      return retryNotices(draft, decision);
    case 'skip_notices':
      return skipNotices(draft, decision);
    case 'confirm_undo':
      return finishUndo(draft, true);
    case 'skip_undo':
      return skipUndo(draft, decision);
    case 'continue_step':
    case 'retry_undo':
      // With the decision closed, the loop continues the step or sends the compensation again.
      return;
    case 'confirm_done':
    case 'confirm_failed':
    case 'resend':
    case 'retry_reconcile':
    case 'abandon_call':
      throw new Error(`${action.kind} is offered only for a call with an unknown outcome`);
  }
}
