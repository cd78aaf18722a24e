import { JsonNode, quote } from '@interlock/json';
import { stateOf } from '../lookup';
import type { Plan } from '../plan';
import { List, Set as ImmutableSet } from 'immutable';
import { applyChildEnded, applyChildStarted } from './calls/children';
import { applyCallEnded, applyCallSent, applyWorkerLost } from './calls/end-call';
import { applyMove } from './decisions/apply-move';
import type { EventOf, RunEvent } from './event';
import { applyCancel, applyParked, applyResume, applyTimer } from './interventions';
import { tighter } from './limits';
import type { Draft, Run } from './run';
import { goalPaths, learnSecrets } from './secrets';
import { settle } from './settle';

function start(plan: Plan, event: EventOf<'started'>): Draft {
  const { workflow } = plan;
  const { at, goal } = event;
  const limits = tighter(workflow.limits, event.budget);
  const stateName = stateOf(workflow, workflow.initial).name;
  const run: Run = {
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
    visits: 0,
    calls: [],
    callLog: List(),
    halts: [],
    undo: List(),
    decisions: 0,
    moves: [],
    audiences: [],
    outputs: new Map(),
    privateOutputs: new Set(),
    notes: [],
    rememberedNotes: 0,
    queries: new Map(),
    secrets: ImmutableSet(event.secrets),
    trail: List(),
    chainFrom: 0,
    children: List(),
    usage: { steps: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 },
    granted: { modelCalls: 0, tokens: 0 },
    wrote: false,
    approvedWrite: false,
    warnings: [],
  };
  const draft = { plan, workflow, run, at, departures: [] };
  learnSecrets(draft, goal, goalPaths(plan));
  return draft;
}

function applyRemembered({ run }: Draft, { notes }: EventOf<'remembered'>): void {
  run.memoriesDue -= 1;
  run.notes = run.notes.concat(notes.map(quote));
  run.rememberedNotes = run.notes.length;
}

function apply(draft: Draft, event: RunEvent): void {
  switch (event.type) {
    case 'started':
      throw new Error('a run starts only once');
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
      return applyCancel(draft);
    case 'resumed':
      return applyResume(draft, event);
    case 'parked':
      return applyParked(draft, event);
  }
}

/** What one recorded event did. With no run, the event must be the first. */
export function foldEvent(plan: Plan, run: Run | undefined, event: RunEvent): Draft {
  const { at } = event;
  let draft: Draft;
  if (run) {
    draft = { plan, workflow: plan.workflow, run: { ...run, updatedAt: at }, at, departures: [] };
    apply(draft, event);
  } else if (event.type === 'started') draft = start(plan, event);
  else throw new Error('a history begins with its start');
  settle(draft);
  return draft;
}
