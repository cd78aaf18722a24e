// An earlier release built a run's unsent requests. Today's rules may build them differently.
import { fieldsOf, type JsonText } from '@interlock/json';
import { toolOf } from '@interlock/plan';
import { giveUp } from '../calls/fail-call';
import { closeCalls, failureOf } from '../calls/open-call';
import { retryWindowOf } from '../calls/retry-policy';
import { record, updateRun, updateStep } from '../changes/record';
import { MASK } from '../changes/text';
import type { Decision } from '../decisions/decision';
import { offerApproval } from '../decisions/offer-approval';
import { notifyDeciders, showRequests } from '../decisions/open-decision';
import { previewMoves, storePreviews } from '../decisions/preview';
import type { Draft } from '../draft';
import type { Call } from '../request';
import { isToolRequest } from '../request-kinds';
import { namedBy, redactedGoalPaths, unnamedField } from '../requests/tool-request';
import type { Undo } from '../run';
import type { Step } from '../step';
import { closeWait, dropNotifications } from '../waits/close-wait';
import { decisionOf } from '../waits/wait';
import { keepForRecovery } from './finished-units';
import { approvesAny, changedPreviews, isBuiltAlike } from './refresh-requests';

const MASKED = { code: 'MASKED_VALUE', message: 'its request holds a mask in place of a value' };
const WAIT_TOO_LONG = {
  code: 'THROTTLED',
  message: 'the service asked for a wait longer than retry.within',
};

/** Closes the calls that were never sent, so that they are opened again with the new requests. */
function closeUnsent(draft: Draft, purpose: Call['purpose']): void {
  const unsent = draft.run.calls.filter((call) => call.status === 'ready' && !call.doubtful);
  closeCalls(
    draft,
    unsent.filter((call) => call.purpose === purpose),
  );
}

/** A compensation cannot be built again, as its outputs may be gone. It loses what may not be sent. */
function scrub(draft: Draft, undo: Undo, index: number): void {
  const { request } = undo;
  if (!request || !isToolRequest(request)) return;
  const named = namedBy(toolOf(draft.workflow, request.tool));
  const fields: [string, JsonText | null][] = [];
  let holdsMask = false;
  for (const [name, json] of fieldsOf(request.body)) {
    const isFromGoal = draft.run.goal.fields.get(name)?.json === json;
    holdsMask ||= name !== 'notes' && !isFromGoal && json.includes(MASK);
    if (!isFromGoal || named.includes(name)) continue;
    const kept = unnamedField(name, json, redactedGoalPaths(draft));
    if (kept !== json) fields.push([name, kept ?? null]);
  }
  if (fields.length === 0 && !request.body.includes(MASK)) return;
  const failure = holdsMask ? failureOf(undo, MASKED) : undefined;
  record(draft, 'undo_scrubbed', {
    index,
    fields: Object.fromEntries(fields),
    failure,
  });
  closeUnsent(draft, 'compensate');
}

/** A wait that a service asked for is limited to the retry window, as a new one would be. */
function endLongWaits(draft: Draft): void {
  for (const call of draft.run.calls) {
    if (call.status !== 'ready' || (call.notBefore ?? 0) <= draft.at + retryWindowOf(draft, call))
      continue;
    closeCalls(draft, [call]);
    giveUp(draft, call, WAIT_TOO_LONG);
  }
}

/** If a move would approve other requests than those that were shown, the count starts again. */
function showAgain(draft: Draft, decision: Decision): void {
  const { offers, now, votes, requests = [] } = decision;
  // The person who filled in a form was never shown the request that it makes, so their vote is
  // kept.
  const proposal = requests.length === 0 ? decision.proposal : undefined;
  const previews = previewMoves(draft, offers, now, proposal);
  const changed = changedPreviews(decision, previews);
  if (changed.length === 0) return;
  const renewed = approvesAny(decision, changed);
  if (renewed)
    record(draft, 'voted', { votes: votes.slice(0, proposal ? 1 : 0), proposal, renewed });
  showRequests(draft, storePreviews(draft, previews));
  if (!renewed) return;
  dropNotifications(draft);
  notifyDeciders(draft);
}

function isUnderItsGate({ mandate }: Step, { offers: [approve] }: Decision): boolean {
  const { people, approvals } = mandate ?? approve ?? {};
  return (
    JSON.stringify([people, approvals]) === JSON.stringify([approve?.people, approve?.approvals])
  );
}

/** A request that is now built differently is not sent as it was, and so is approved again. */
export function rebuild(draft: Draft): void {
  const { run } = draft;
  const { step } = run;
  const decision = decisionOf(run);
  updateRun(draft, { stale: undefined });
  run.undo.forEach((undo, index) => scrub(draft, undo, index));
  if (decision && !run.stop) showAgain(draft, decision);
  const isOutdated = step?.units && !run.stop && !isBuiltAlike(draft, step);
  if (isOutdated) {
    closeUnsent(draft, 'task');
    updateStep(draft, { outdated: true });
  }
  endLongWaits(draft);
  if (step?.phase === 'failed' && draft.workflow.stateMachine && !run.stop) keepForRecovery(draft);

  if (!step || decision?.reason !== 'approval') return;
  if (!isOutdated && isUnderItsGate(step, decision)) return;
  closeWait(draft);
  if (!decision.subject) updateStep(draft, { phase: 'prepare' });
  else if (!isOutdated && step.mandate) {
    offerApproval(draft, step, step.mandate, { requests: 'subject', subject: decision.subject });
  }
}
