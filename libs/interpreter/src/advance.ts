import { goalPaths, type Plan } from '@interlock/plan';
import type { Change } from './changes/apply-changes';
import { record, updateRun } from './changes/record';
import { goalProblem } from './data/memory';
import { learnSecrets, maskText } from './data/secrets';
import { setDeadlines } from './deadlines/open-deadlines';
import { type Draft, draftOf } from './draft';
import { effectsOf, type RunEffect } from './effects';
import type { EventOf, RunEvent } from './events/event';
import { applyCallEnded } from './handlers/call-ended';
import { applyCallSent, applyCallWithheld, isHeldBack, isWithheld } from './handlers/call-sent';
import { applyCancel } from './handlers/cancel-requested';
import { applyChildEnded, applyChildStarted } from './handlers/child-events';
import { applyClaim, applyRelease } from './handlers/claims';
import { applyMove } from './handlers/moved';
import { applyRemembered } from './handlers/remembered';
import { applyHoldLifted, applyRestored, inheritRestore } from './handlers/restored';
import { applyResume } from './handlers/resumed';
import { applySignal } from './handlers/signal-received';
import { applyTimer } from './handlers/timer-fired';
import { applyParked, applyWorkerLost } from './handlers/worker-lost';
import { underBudget } from './limits/raise-limits';
import { type NotApplied, type Refusal, refuse, UNCHANGED } from './refusal';
import { noteDivergence } from './restore/divergence';
import { hasEnded, type Run, type TakenExit } from './run';
import { settle } from './settle';
import { tryTo } from './step-error';

export interface Advanced {
  readonly kind: 'advanced';
  readonly run: Run;
  /** What to record. For a call that a control, a limit or a hold forbids, it is `call_withheld`. */
  readonly event: RunEvent;
  /** Recorded with the event. Applying them to the run before it gives `run`. */
  readonly changes: readonly Change[];
  readonly effects: readonly RunEffect[];
  /** The exits that the run took because of this event, silent ones included. */
  readonly edges: readonly TakenExit[];
}

export type Advance = Advanced | Refusal | typeof UNCHANGED;

function learnName(draft: Draft): void {
  const { event, run } = draft;
  if (!('name' in event) || event.name === undefined) return;
  const sub = event.type === 'started' ? event.initiator : event.by?.sub;
  if (sub !== undefined && run.names.get(sub) !== event.name)
    record(draft, 'named', { sub, name: event.name });
}

function advanced(draft: Draft, before?: Run): Advanced {
  learnName(draft);
  // Nothing follows from a restore by itself, so what is overdue is left to its own event.
  if (draft.event.type !== 'restored') settle(draft);
  if (before) noteDivergence(draft, before);
  const { run, event, changes, edges } = draft;
  return { kind: 'advanced', run, event, changes, effects: effectsOf(run), edges };
}

export function start(plan: Plan, event: EventOf<'started'>): Advanced | Refusal {
  const { workflow } = plan;
  const { at, goal, budget } = event;
  const problem = goalProblem(workflow, goal);
  if (problem) return refuse('INVALID_GOAL', problem);

  const draft = draftOf(plan, undefined, event);
  const { limits, ceiling } = budget ? underBudget(workflow.limits, budget) : draft.run;
  const deadline = limits.timeoutMs === undefined ? undefined : at + limits.timeoutMs;
  updateRun(draft, { limits, ceiling, deadline });
  inheritRestore(draft, event);
  learnSecrets(draft, goal, goalPaths(plan));
  const { failure } = tryTo(() => setDeadlines(draft));
  if (failure) return refuse('INVALID_GOAL', maskText(draft.run, failure.message));
  return advanced(draft);
}

function apply(draft: Draft): NotApplied {
  const { event, run } = draft;
  switch (event.type) {
    case 'started':
    case 'upgraded':
      // Only `start` and `upgrade` make these.
      return UNCHANGED;
    case 'remembered':
      return applyRemembered(draft);
    case 'call_sent':
      return applyCallSent(draft, event);
    case 'call_withheld':
      return applyCallWithheld(draft, event);
    case 'call_ended':
      return applyCallEnded(draft, event);
    case 'worker_lost':
      return applyWorkerLost(draft);
    case 'child_started':
      return applyChildStarted(draft, event);
    case 'child_ended':
      return applyChildEnded(draft, event);
    case 'moved':
      return applyMove(draft, event);
    case 'claimed':
      return applyClaim(draft, event);
    case 'released':
      return applyRelease(draft, event);
    case 'signal_received':
      return applySignal(draft, event);
    case 'timer_fired':
      return applyTimer(draft);
    case 'cancel_requested':
      return applyCancel(draft, event);
    case 'resumed':
      return applyResume(draft, event);
    case 'parked':
      return applyParked(draft, event);
    case 'restored':
      return applyRestored(draft, event);
    case 'hold_lifted':
      return applyHoldLifted(draft, event);
    case 'rebuilt':
      // `settle` does the work, as it would after any event.
      return run.stale && !run.parked && !hasEnded(run) ? undefined : UNCHANGED;
  }
}

/**
 * Decides what one new event does to a run. It reads no clock and does not modify its arguments.
 */
export function advance(plan: Plan, run: Run, event: RunEvent): Advance {
  const draft = draftOf(plan, run, event);
  if ((event.type === 'call_sent' || event.type === 'child_started') && isHeldBack(run, event)) {
    return advance(plan, run, {
      type: 'call_withheld',
      at: event.at,
      call: event.call,
      held: true,
    });
  }
  if (event.type === 'call_sent' && isWithheld(draft, event)) {
    const { at, call, price } = event;
    return advance(plan, run, { type: 'call_withheld', at, call, ...(price && { price }) });
  }
  return apply(draft) ?? advanced(draft, run);
}
