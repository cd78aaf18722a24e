import type { DecisionReason, DecisionView, MoveView } from '@interlock/api';

export const REASONS: Record<DecisionReason, { label: string; tone: string }> = {
  approval: { label: 'Approval', tone: 'person' },
  gate: { label: 'Review', tone: 'person' },
  choice: { label: 'Choice', tone: 'info' },
  step_failed: { label: 'Failed step', tone: 'bad' },
  escalated: { label: 'Escalation', tone: 'warn' },
  outcome_unknown: { label: 'Unknown outcome', tone: 'warn' },
  child: { label: 'Child run', tone: 'info' },
  timer: { label: 'Waiting for a time', tone: 'info' },
  signal: { label: 'Waiting for a signal', tone: 'info' },
  poll: { label: 'Polling', tone: 'info' },
  question: { label: 'Question', tone: 'person' },
};

const EXPLANATIONS: Record<DecisionReason, string> = {
  approval: 'Approving lets exactly this request be sent, and no other.',
  gate: 'The run goes no further until a person decides.',
  choice: 'The run waits for its next move.',
  step_failed: 'A step failed, and the run waits to be told how to go on.',
  escalated: 'The run was handed to an operator.',
  outcome_unknown:
    'This request may or may not have taken effect, so it will not be sent again unasked. Look in the service itself before you settle it.',
  child: 'The run goes on when its child ends.',
  timer: 'The run goes on by itself when the time comes.',
  signal: 'The run goes on when the signal arrives.',
  poll: 'The run asks the service again until it gets the answer that it waits for.',
  question: 'The run waits for an answer.',
};

export const explanationOf = (decision: DecisionView): string =>
  decision.guidance ?? EXPLANATIONS[decision.reason];

export function titleOf({ move, title }: MoveView): string {
  return title ?? move.charAt(0).toUpperCase() + move.slice(1).replaceAll('_', ' ');
}

export function requestLabelOf({ reason, failure }: DecisionView): string {
  if (reason === 'outcome_unknown') return 'Request in doubt';
  return failure?.code === 'ITEMS_CHANGED' ? 'Already sent' : 'Exact request';
}

/** What a person should know about votes and values before they move. */
export function adviceOf(decision: DecisionView): string | undefined {
  const { reason, moves, proposal, request, requests, approvals_needed: needed = 1 } = decision;
  if (proposal) {
    const hasOthers = moves.some(({ move }) => move !== proposal.move && move !== 'reject');
    return hasOthers ? 'Choosing another move sets the proposal aside, with its votes.' : undefined;
  }
  if (reason === 'outcome_unknown' || !moves.some((move) => move.input_schema)) return undefined;
  if (needed > 1) return 'The values that you enter become the proposal that others vote on.';
  return request || requests ? 'What you enter may change the request above.' : undefined;
}

const UNKNOWN_OUTCOME_WARNINGS = new Map([
  ['confirm_done', 'The run goes on as if the service had answered that the request succeeded.'],
  ['retry', 'If the first request did take effect, sending it again may apply it twice.'],
  ['abandon', 'The run ends without knowing whether the request took effect.'],
]);

/** These open while the run waits to learn how an earlier write ended. */
const INTERRUPTED_WAITS = new Set(['WAIT_TIMEOUT', 'CANCEL_REQUESTED', 'RUN_TIMEOUT']);

/** What to warn of before a move that the page should not take on one click. */
export function warningOf(decision: DecisionView, move: string): string | undefined {
  if (decision.reason === 'outcome_unknown') return UNKNOWN_OUTCOME_WARNINGS.get(move);
  if (decision.reason === 'escalated' && move === 'skip') {
    return 'The run goes on without this step and its output. What was already written stands.';
  }
  if (decision.failure?.code === 'ITEMS_CHANGED' && move === 'continue') {
    return 'Each item that matches no finished one is sent. A changed item is sent although its earlier version was, and nothing is undone.';
  }
  if (move === 'abandon' && INTERRUPTED_WAITS.has(decision.failure?.code ?? '')) {
    return 'The run ends here, and finished steps that have a compensation are undone, although what it waited for may still happen.';
  }
  return move === 'abandon' ? 'The run ends here, and its remaining steps do not run.' : undefined;
}
