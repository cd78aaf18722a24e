import { JsonNode, quote } from '@interlock/json';
import { type Plan, stateOf } from '@interlock/plan';
import { List, Set as ImmutableSet } from 'immutable';
import { applyChildEnded, applyChildStarted } from './calls/children';
import { applyCallEnded, applyCallSent, applyWorkerLost } from './calls/end-call';
import { applyMove } from './decisions/apply-move';
import { effectsOf, type RunEffect } from './effects';
import type { EventOf, RunEvent } from './event';
import { applyCancel, applyParked, applyResume, applyTimer } from './interventions';
import { tighter } from './limits';
import { goalProblem } from './memory';
import type { Draft, Edge, Run } from './run';
import { goalPaths, learnSecrets } from './secrets';
import { settle } from './settle';
import { type Objection, type Refusal, refuse, UNCHANGED } from './verdict';

export interface Advanced {
  readonly kind: 'advanced';
  readonly run: Run;
  readonly effects: readonly RunEffect[];
  /** The edges that this event led along, silent ones included. */
  readonly edges: readonly Edge[];
}

export type Advance = Advanced | Refusal | typeof UNCHANGED;

type Complete<T> = T & Record<keyof T, unknown>;

function advanced(draft: Draft): Advanced {
  settle(draft);
  return { kind: 'advanced', run: draft.run, effects: effectsOf(draft.run), edges: draft.edges };
}

export function start(plan: Plan, event: EventOf<'started'>): Advanced | Refusal {
  const { workflow } = plan;
  const { at, goal } = event;
  const problem = goalProblem(workflow, goal);
  if (problem) return refuse('INVALID_GOAL', problem);

  const limits = tighter(workflow.limits, event.budget);
  const stateName = stateOf(workflow, workflow.initial).name;
  // Every field is there from the start, which keeps the copy that each event makes a fast one.
  const run: Complete<Run> = {
    id: event.run,
    initiator: event.initiator,
    goal: new JsonNode(goal),
    session: event.session,
    parent: event.parent,
    private: event.private ?? false,
    startedAt: at,
    updatedAt: at,
    limits,
    deadline: limits.timeoutMs === undefined ? undefined : at + limits.timeoutMs,
    memoriesDue: event.memories ?? 0,
    status: 'running',
    state: workflow.initial,
    stateName,
    arrival: { stage: stateName, message: `${stateName} declined` },
    step: undefined,
    visits: 0,
    grant: undefined,
    calls: [],
    callLog: List(),
    halts: [],
    undo: List(),
    stop: undefined,
    decision: undefined,
    deliberation: undefined,
    parked: undefined,
    decisions: 0,
    moves: [],
    audiences: [],
    outputs: new Map(),
    privateOutputs: new Set(),
    notes: [],
    rememberedNotes: 0,
    queries: new Map(),
    answer: undefined,
    secrets: ImmutableSet(event.secrets),
    trail: List(),
    chainFrom: 0,
    children: List(),
    usage: { steps: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 },
    granted: { modelCalls: 0, tokens: 0 },
    wrote: false,
    approvedWrite: false,
    result: undefined,
    error: undefined,
    rejection: undefined,
    warnings: [],
  };
  const draft = { plan, workflow, run, at, edges: [] };
  learnSecrets(draft, goal, goalPaths(plan));
  return advanced(draft);
}

function applyRemembered({ run }: Draft, { notes }: EventOf<'remembered'>): Objection {
  if (run.memoriesDue === 0) return UNCHANGED;
  run.memoriesDue -= 1;
  run.notes = run.notes.concat(notes.map(quote));
  run.rememberedNotes = run.notes.length;
  return undefined;
}

function apply(draft: Draft, event: RunEvent): Objection {
  switch (event.type) {
    case 'started':
      return UNCHANGED;
    case 'remembered':
      return applyRemembered(draft, event);
    case 'call_sent':
      return applyCallSent(draft, event);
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
    case 'timer_fired':
      return applyTimer(draft);
    case 'cancel_requested':
      return applyCancel(draft, event);
    case 'resumed':
      return applyResume(draft, event);
    case 'parked':
      return applyParked(draft, event);
  }
}

/** What follows from one event. It reads no clock and changes nothing that it is given. */
export function advance(plan: Plan, run: Run, event: RunEvent): Advance {
  const { at } = event;
  const draft = { plan, workflow: plan.workflow, run: { ...run, updatedAt: at }, at, edges: [] };
  return apply(draft, event) ?? advanced(draft);
}

/** Applies an event that was recorded, and so must apply. With no run, it must be the first. */
export function reapply(plan: Plan, run: Run | undefined, event: RunEvent): Run {
  let next: Advance = UNCHANGED;
  if (run) next = advance(plan, run, event);
  else if (event.type === 'started') next = start(plan, event);
  if (next.kind === 'advanced') return next.run;
  const why = next.kind === 'refused' ? next.code : 'it changes nothing';
  throw new Error(`a recorded ${event.type} event does not fit its run: ${why}`);
}

export function fold(plan: Plan, events: Iterable<RunEvent>): Run {
  let run: Run | undefined;
  for (const event of events) run = reapply(plan, run, event);
  if (!run) throw new Error('a run has at least one event');
  return run;
}
