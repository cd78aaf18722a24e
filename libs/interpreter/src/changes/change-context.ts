import { JsonNode } from '@interlock/json';
import { type Plan, stateOf, type Workflow } from '@interlock/plan';
import { List, Set as ImmutableSet } from 'immutable';
import type { EventOf, RunEvent } from '../events/event';
import type { Call } from '../request';
import type { Run, RunFields } from '../run';
import { type Complete, copyRun } from './copies';

/**
 * What a change is applied to. `run` is a shallow copy, so a change may assign its fields, but must
 * not modify the objects in them.
 */
export interface ChangeContext {
  readonly workflow: Workflow;
  readonly run: RunFields;
  readonly event: RunEvent;
  /** The run before the event. Only an upgrade's changes read it. */
  readonly before?: Run;
  /** The calls that this event has closed. Its later changes may still name them. */
  readonly closed: Call[];
}

/** New values for some fields. JSON has no `undefined`, so `null` clears one. */
export type Patch<T> = { readonly [K in keyof T]?: T[K] | null };

export function assign<T extends object>(target: T, patch: Patch<NoInfer<T>>): T {
  for (const key of Object.keys(patch) as (keyof T)[]) {
    const value = patch[key];
    if (value !== undefined) target[key] = (value ?? undefined) as T[keyof T];
  }
  return target;
}

/** The history is from a later release, or damaged. Nothing may be done with its run here. */
export class UnreadableHistory extends Error {}

export function existing<T>(value: T | undefined, what: string): T {
  if (value === undefined)
    throw new UnreadableHistory(`a change names ${what}, which is not there`);
  return value;
}

const NONE: ReadonlyMap<string, never> = new Map<string, never>();

/** Every field is there from the start, which keeps the copy that each event makes a fast one. */
export function newRun(workflow: Workflow, event: EventOf<'started'>): Complete<RunFields> {
  const { at, suppliers } = event;
  const stateName = stateOf(workflow, workflow.initial).name;
  return {
    id: event.run,
    keyPrefix: event.keyPrefix ?? event.run,
    initiator: event.initiator,
    goal: new JsonNode(event.goal),
    barred: event.barred ?? [],
    unattended: event.unattended,
    parentWrote: event.parentWrote,
    session: event.session,
    parent: event.parent,
    private: event.private ?? false,
    startedAt: at,
    updatedAt: at,
    limits: workflow.limits,
    ceiling: undefined,
    deadline: undefined,
    deadlines: [],
    memoriesDue: event.memories ?? 0,
    stale: undefined,
    restore: undefined,
    status: 'running',
    state: workflow.initial,
    stateName,
    arrival: { stage: stateName, message: `${stateName} declined` },
    step: undefined,
    visits: 0,
    modelRetries: undefined,
    calls: [],
    callLog: List(),
    halts: [],
    undo: List(),
    finished: NONE,
    stop: undefined,
    wait: undefined,
    suspendedWait: undefined,
    interrupts: undefined,
    deliberation: undefined,
    parked: undefined,
    waitIds: 0,
    moves: [],
    names: NONE,
    audiences: [],
    grant: undefined,
    mandates: NONE,
    outputs: NONE,
    decided: NONE,
    callResults: NONE,
    signals: NONE,
    provenance: suppliers ? new Map([['goal', { suppliers }]]) : NONE,
    memories: [],
    notes: [],
    queries: NONE,
    answer: undefined,
    secrets: ImmutableSet(event.secrets),
    redactedGoal: event.redactedGoal ?? [],
    watched: event.watched ?? [],
    evidence: List(),
    texts: List(),
    trail: List(),
    chainFrom: 0,
    children: List(),
    usage: { steps: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 },
    granted: { modelCalls: 0, tokens: 0 },
    largestReservation: undefined,
    wrote: false,
    approvedWrite: false,
    lastingWrite: undefined,
    result: undefined,
    error: undefined,
    rejection: undefined,
    warnings: [],
  };
}

export function changeContextOf(
  { workflow }: Plan,
  before: Run | undefined,
  event: RunEvent,
): ChangeContext {
  if (before) return { workflow, run: copyRun(before, event.at), event, before, closed: [] };
  if (event.type !== 'started') throw new UnreadableHistory('a history begins with its start');
  return { workflow, run: newRun(workflow, event), event, closed: [] };
}
