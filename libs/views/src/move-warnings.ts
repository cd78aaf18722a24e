// What follows a move that cannot be taken back, in words for the person who is about to make it.
import type { Decision, Offer, Run } from '@interlock/interpreter';
import { exitsOf, stateOf, type Workflow } from '@interlock/plan';

/** These open while the run waits to learn how an earlier write ended. */
const INTERRUPTED_WAITS = new Set(['WAIT_TIMEOUT', 'CANCEL_REQUESTED', 'RUN_TIMEOUT']);

const namesOf = (undo: Iterable<{ step: string }>): string =>
  [...new Set(Array.from(undo, ({ step }) => step))].reverse().join(', ');

function ending({ undo }: Run, status: string): string {
  const undone = namesOf(undo);
  return `The run ends as ${status}.${undone && ` First, what these steps did is undone: ${undone}.`}`;
}

/** The compensation that the decision is about is the last of the run's. */
function afterCompensation({ undo, stop, restore }: Run): string {
  const others = Array.from(undo).slice(0, -1);
  const end = `the run ends as ${stop?.status ?? 'failed'}`;
  if (others.length === 0) return `No other compensation is left, so ${end}.`;
  const count =
    others.length === 1 ? '1 other compensation is' : `${others.length} other compensations are`;
  const fate = restore?.held ? 'held for an operator too' : 'still sent';
  return `${count} ${fate} (${namesOf(others)}), and then ${end}.`;
}

function afterRelease({ restore }: Run): string {
  const sent = 'It is sent now. If it was also sent before the restore, it may apply twice.';
  if (!restore?.lifted) return sent;
  return `${sent} This ends the run's hold, so its other writes and compensations are sent too.`;
}

function afterRejection(workflow: Workflow, run: Run, target: string | undefined): string {
  // A resend that is rejected leads nowhere.
  if (target === undefined) return 'Its outcome stays unknown, and goes back to the operators.';
  const state = stateOf(workflow, target);
  if (!state.ending) return `The run goes on at ${state.name}.`;
  const { status } = state.ending;
  return status === 'completed' ? 'The run ends as completed.' : ending(run, status);
}

function warningOf(
  workflow: Workflow,
  run: Run,
  { subject, failure, onReject, step }: Decision,
  { move, action }: Offer,
): string | undefined {
  const pending = INTERRUPTED_WAITS.has(failure?.code ?? '')
    ? ' What it waited for may still happen.'
    : '';
  switch (action.kind) {
    case 'take': {
      if (move !== 'reject') return undefined;
      const exit = exitsOf(stateOf(workflow, run.state))[action.exit];
      return exit?.work
        ? 'The call of this move is made, and the run goes on from there.'
        : afterRejection(workflow, run, exit?.target);
    }
    case 'reject':
      return `It is not sent. ${afterRejection(workflow, run, subject ? undefined : onReject)}`;
    case 'confirm_done':
      return 'The run goes on as if the service had answered that the request succeeded.';
    case 'confirm_failed':
      return 'The call counts as failed, which may undo the steps before it.';
    case 'resend':
      return failure?.code === 'HELD_AFTER_RESTORE'
        ? afterRelease(run)
        : 'If the first request did take effect, sending it again may apply it twice.';
    case 'abandon_call':
      return subject?.call.purpose === 'compensate'
        ? `Whether ${step} was undone stays unknown. ${afterCompensation(run)}`
        : `Whether the request took effect stays unknown. ${ending(run, run.stop?.status ?? 'failed')}`;
    case 'skip_undo':
      return `This write of ${step} stands, and is not undone. ${afterCompensation(run)}`;
    case 'confirm_undo':
      return `This write of ${step} is recorded as undone, and nothing is sent for it. ${afterCompensation(run)}`;
    case 'skip_step':
      return 'The run goes on without this step and its output. What was already written stands.';
    case 'skip_deadline':
      return `The run goes on, and the call of the deadline ${step} is never made.`;
    case 'skip_notices':
      return `Nobody is told of ${step}, which waits for its deciders again.`;
    case 'continue_step':
      return failure?.code === 'ITEMS_CHANGED'
        ? 'Each item that matches no finished one is sent. A changed item is sent although its earlier version was, and nothing is undone.'
        : undefined;
    case 'abandon_run':
      return ending(run, run.stop?.status ?? 'failed') + pending;
    case 'cancel_run':
      return ending(run, 'cancelled') + pending;
    case 'approve':
    case 'retry_step':
    case 'retry_deadline':
    case 'retry_undo':
    case 'retry_notices':
    case 'retry_reconcile':
    case 'escalate':
    case 'unpark':
      return undefined;
  }
}

/** By move. Undefined if none of these moves needs a warning. */
export function moveWarnings(
  workflow: Workflow,
  run: Run,
  decision: Decision,
  offers: readonly Offer[],
): Record<string, string> | undefined {
  const warnings = offers.flatMap((offer) => {
    const warning = warningOf(workflow, run, decision, offer);
    return warning ? [[offer.move, warning] as const] : [];
  });
  return warnings.length > 0 ? Object.fromEntries(warnings) : undefined;
}
