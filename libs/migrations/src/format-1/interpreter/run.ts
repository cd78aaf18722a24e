import type { JsonNode, JsonText } from '@interlock/json';
import type { List, Set as ImmutableSet } from 'immutable';
import type { Actor, Limits, Plan, Transition, Workflow } from '../plan';
import type { Audience, Decision } from './decisions/decision';
import type { EndStatus, Usage } from './event';
import type { StepFailure } from './outcome';
import type { Call, Halt, Request, Unit } from './request';

export type Status = 'running' | 'waiting' | EndStatus;

export interface TrailEntry {
  readonly transition: string;
  readonly actor: Actor;
  readonly ok: boolean;
  readonly move?: string;
  readonly compensation?: boolean;
  /** The written state that it left. */
  readonly state: string;
}

export interface UnitResult {
  readonly output: JsonText;
  readonly notes: readonly string[];
  /** What a classify or synthesis task offers as the run's result. */
  readonly answer?: JsonText;
}

/** One visit to a transition. It outlives a failure, so that a retry repeats nothing that finished. */
export interface Step {
  readonly transition: Transition;
  readonly visit: number;
  readonly phase: 'new' | 'approval' | 'running' | 'failed';
  readonly args?: JsonNode;
  /** Built once, so every attempt sends the request that was approved. */
  readonly units?: readonly Unit[];
  readonly results: List<UnitResult | undefined>;
  /** No unit before this one is waiting to be launched. */
  readonly next: number;
  /** The digest of the next step's requests, which the people who made this move approved. */
  readonly grants?: string;
  /** People agreed to it: by its own approval, by a gate that showed it, or by making its move. */
  readonly approved?: boolean;
  /** By unit: the child that it started, and how much of that child's usage is counted. */
  readonly children: List<{ readonly run: string; readonly counted?: Usage } | undefined>;
}

/** How to undo a finished task, or why its request could not be built. */
export interface Undo {
  readonly step: string;
  readonly state: string;
  readonly key: string;
  readonly private: boolean;
  readonly request?: Request;
  readonly failure?: StepFailure;
}

/** Why the run is ending. It first settles its open writes, then compensates. */
export interface Stop {
  readonly status: Exclude<EndStatus, 'completed'>;
  readonly error?: StepFailure;
  readonly rejection?: { readonly stage: string; readonly message: string };
  /** Why `resume` would be refused. */
  readonly final?: string;
}

export interface MoveRecord {
  readonly decision: string;
  readonly step: string;
  readonly by: string;
  readonly actor: 'agent' | 'human';
  readonly move: string;
  readonly arguments: JsonText;
  readonly private: boolean;
}

export type CallRecord = Pick<Call, 'step' | 'purpose' | 'attempt' | 'private'>;

/** What grows with a fan-out's items is an immutable collection, so that no event copies it whole. */
interface RunFields {
  id: string;
  initiator: string;
  goal: JsonNode;
  session?: string;
  parent?: string;
  /** A child of a private stage: all of it is private. */
  private: boolean;
  startedAt: number;
  updatedAt: number;
  limits: Limits;
  deadline?: number;
  memoriesDue: number;

  status: Status;
  state: string;
  stateName: string;
  /** How the run came to its state. A rejection reports it. */
  arrival: { readonly stage: string; readonly message: string };
  step?: Step;
  visits: number;
  /** The digest that the move just made approved. It is good for the next step only. */
  grant?: string;
  calls: readonly Call[];
  /** By call id less one, so that any past event can be shown. */
  callLog: List<CallRecord>;
  halts: readonly Halt[];
  undo: List<Undo>;
  stop?: Stop;

  decision?: Decision;
  /** The decision that the route's model is making. */
  deliberation?: Decision;
  /** While the run is parked: the decision that was open before. */
  parked?: { readonly decision?: Decision };
  decisions: number;
  moves: readonly MoveRecord[];
  /** Everyone who is or has been a decider. */
  audiences: readonly Audience[];

  outputs: ReadonlyMap<string, JsonNode>;
  privateOutputs: ReadonlySet<string>;
  /** JSON strings, already redacted. */
  notes: readonly JsonText[];
  rememberedNotes: number;
  queries: ReadonlyMap<string, readonly JsonText[]>;
  answer?: { readonly json: JsonText; readonly role: string };
  secrets: ImmutableSet<string>;

  trail: List<TrailEntry>;
  /** Where the latest move stands in `trail`. */
  chainFrom: number;
  children: List<{ readonly step: string; readonly run: string }>;
  usage: Usage;
  /** What was handed to children that are not joined, and so never report back. */
  granted: { readonly modelCalls: number; readonly tokens: number };
  wrote: boolean;
  approvedWrite: boolean;

  result?: JsonText;
  error?: StepFailure;
  rejection?: Stop['rejection'];
  warnings: readonly string[];
}

/** The fold of a run's events. Nothing changes one: `advance` returns another. */
export type Run = Readonly<RunFields>;

/** A step as it stood when the run left its state. */
export interface Departure {
  readonly step: Step;
  readonly stateName: string;
  readonly succeeded: boolean;
}

/**
 * One event being applied. `run` is a shallow copy, so code may assign its fields but must replace,
 * never change, what they hold.
 */
export interface Draft {
  readonly plan: Plan;
  readonly workflow: Workflow;
  readonly run: RunFields;
  readonly at: number;
  readonly departures: Departure[];
}

export const hasEnded = (run: Run): boolean => run.status !== 'running' && run.status !== 'waiting';
