import type { JsonNode, JsonText } from '@interlock/json';
import {
  type Actor,
  type Decided,
  type FieldPath,
  leadsToOutcomeWait,
  type Limits,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import type { List, Set as ImmutableSet } from 'immutable';
import type { Audience, Decision, Grant, Mandate } from './decisions/decision';
import type { Evidence, Reservation, Usage } from './events/event';
import type { Halt, StepFailure } from './failure';
import type { Call, Request } from './request';
import type { Restore } from './restore/restore-state';
import type { FinishedUnit, Step } from './step';
import type { Interrupt } from './waits/subscription';
import type { Wait } from './waits/wait';

export type EndStatus = 'completed' | 'rejected' | 'failed' | 'cancelled';
export type Status = 'running' | 'waiting' | EndStatus;

export interface TrailEntry {
  readonly transition: string;
  readonly actor: Actor;
  readonly ok: boolean;
  readonly move?: string;
  readonly compensation?: boolean;
  /** The written state that it left. */
  readonly state: string;
  /** A private value chose this transition, so its name gives that value away. */
  readonly private?: boolean;
  /** Why it failed, if it made no call whose outcome says so. */
  readonly failure?: StepFailure;
}

/**
 * Where a value came from. This limits who may see it, and who may approve a request that uses it.
 */
export interface Provenance {
  readonly private?: boolean;
  /** The people who entered it, or a value that it was made from. */
  readonly suppliers?: readonly string[];
  /** A model or a child wrote it, and repeated a mask from its prompt. */
  readonly masked?: boolean;
}

export interface Note {
  /** Masked with the secrets that were known when it was last used. */
  readonly text: string;
  /** The task or move that left it. A remembered note has none. */
  readonly step?: string;
  /** It is one of a list: a chunk, or the note of a `for_each` item. */
  readonly isItem?: boolean;
  readonly suppliers?: readonly string[];
}

/** How to undo a finished task, or why its request could not be built. */
export interface Undo {
  readonly step: string;
  readonly state: string;
  readonly key: string;
  readonly keyStays?: boolean;
  readonly private: boolean;
  readonly request?: Request;
  readonly failure?: StepFailure;
}

/** A `final` of a stop. */
export const ABANDONED = 'an operator abandoned it';

/** Why the run is ending. It first waits for the outcomes of its open writes, then compensates. */
export interface Stop {
  readonly status: Exclude<EndStatus, 'completed'>;
  readonly error?: StepFailure;
  readonly rejection?: { readonly stage: string; readonly message: string };
  /** Why `resume` would be refused. */
  readonly final?: string;
}

export interface OpenDeadline {
  /** Its place among the workflow's `deadlines`. */
  readonly index: number;
  readonly at: number;
  /** Its timer has fired. Its call is made as soon as the run is between calls. */
  readonly fired?: boolean;
  readonly key: string;
  readonly keyStays?: boolean;
  /** The people who entered a value in its request. */
  readonly suppliers?: readonly string[];
  /** Steps that its `unless` reads, and that have begun to write. */
  readonly writers?: readonly string[];
  /** A step that has already chosen a way, or set a value, by whether its output exists. */
  readonly reader?: string;
  /** Its call has failed, and an operator has not yet said what to do. */
  readonly failure?: StepFailure;
}

export interface MoveRecord {
  readonly decision: string;
  readonly step: string;
  readonly by: string;
  readonly actor: 'agent' | 'human';
  readonly move: string;
  /** For a vote with none of its own, those of the proposal. */
  readonly arguments: JsonText;
  readonly comment?: string;
  readonly private: boolean;
}

export type CallRecord = Pick<Call, 'step' | 'purpose' | 'attempt' | 'private' | 'privateReply'> & {
  readonly provider?: string;
  /** Absent for the provider's own. */
  readonly model?: string;
};

/**
 * Fields that grow with a fan-out are immutable collections, so that no event has to copy all of
 * one.
 */
export interface RunFields {
  id: string;
  /**
   * What its idempotency keys begin with: its id or, in a child, the key of its parent's call. A child
   * that a restore has lost starts again with another id, and must still send the same keys.
   */
  keyPrefix: string;
  initiator: string;
  goal: JsonNode;
  /** These people are barred from its gates as the initiator is: they applied or triggered its schedule. */
  barred: readonly string[];
  /** A schedule started it or its topmost parent, so no caller is there to make the agent's moves. */
  unattended?: boolean;
  /** In a child: an ancestor had made a write when it started. */
  parentWrote?: boolean;
  session?: string;
  parent?: string;
  /** A child of a private stage: all of it is private. */
  private: boolean;
  startedAt: number;
  updatedAt: number;
  limits: Limits;
  /** In a child: a budget that not even one call may pass, since others spend beside it. */
  ceiling?: Limits;
  /** When the route's time limit is reached. */
  deadline?: number;
  /** The workflow's `deadlines` that are not finished. */
  deadlines: readonly OpenDeadline[];
  memoriesDue: number;
  /** An earlier release built its unsent requests, and this release has not checked them yet. */
  stale?: boolean;
  restore?: Restore;

  status: Status;
  state: string;
  stateName: string;
  /** How the run came to its state. A rejection reports it. */
  arrival: { readonly stage: string; readonly message: string };
  step?: Step;
  visits: number;
  /** How often the route's model has said `retry` in this state. */
  modelRetries?: number;
  calls: readonly Call[];
  /** The index is the call's id minus 1. It lets any past event be shown. */
  callLog: List<CallRecord>;
  halts: readonly Halt[];
  undo: List<Undo>;
  /** By `finishedKey`: what a fan-out or a child had done when it failed, until a visit succeeds. */
  finished: ReadonlyMap<string, readonly FinishedUnit[]>;
  stop?: Stop;

  wait?: Wait;
  /** The wait that is set aside while an operator decides about a deadline's call or a notice. */
  suspendedWait?: Wait;
  /** Those of the wait that a move has just ended. They can be taken until the next call is sent. */
  interrupts?: readonly Interrupt[];
  /** The decision that the route's model is making. */
  deliberation?: Decision;
  /** While the run is parked: the wait that was open before. */
  parked?: { readonly wait?: Wait };
  /** How many ids its waits have had. */
  waitIds: number;
  moves: readonly MoveRecord[];
  /** By subject: the names of the people who have acted on it. */
  names: ReadonlyMap<string, string>;
  /** Everyone who is or has been a decider. */
  audiences: readonly Audience[];
  /** The approval that the last move gave. It is valid for the next step only. */
  grant?: Grant;
  /** By stage or state: the gate that last approved its call. */
  mandates: ReadonlyMap<string, Mandate>;

  outputs: ReadonlyMap<string, JsonNode>;
  /** The variables `decisions` and `calls`. */
  decided: ReadonlyMap<string, Decided>;
  callResults: ReadonlyMap<string, JsonNode>;
  /** The variable `signals`. */
  signals: ReadonlyMap<string, JsonNode>;
  /** By `goal`, `result`, or a name such as `outputs.pay`. An ordinary value has no entry. */
  provenance: ReadonlyMap<string, Provenance>;
  /** Notes of earlier runs. Erasing such a run takes its notes out of this list. */
  memories: readonly Note[];
  notes: readonly Note[];
  queries: ReadonlyMap<string, readonly JsonText[]>;
  answer?: { readonly json: JsonText; readonly role: string };
  secrets: ImmutableSet<string>;
  /** In a child: the parts of its goal that its parent redacts. */
  redactedGoal: readonly FieldPath[];
  /** In a child: the tools whose calls the controls of its ancestors ask about. */
  watched: readonly string[];
  evidence: List<Evidence>;
  /** Long texts, which the stored changes name by their place here instead of repeating them. */
  texts: List<string>;

  trail: List<TrailEntry>;
  /** Where the latest move stands in `trail`. */
  chainFrom: number;
  children: List<{ readonly step: string; readonly run: string }>;
  usage: Usage;
  /** The budget given to children that are not joined. They never report what they used. */
  granted: { readonly modelCalls: number; readonly tokens: number; readonly cost?: string };
  /** In a child: the most that it, or one of its own, has had to reserve for one call. */
  largestReservation?: Reservation;
  wrote: boolean;
  approvedWrite: boolean;
  /** The run or a child made a write that no compensation undoes. */
  lastingWrite?: boolean;

  result?: JsonText;
  error?: StepFailure;
  rejection?: Stop['rejection'];
  warnings: readonly string[];
}

/**
 * The result of applying a run's recorded changes. It is never modified: `advance` returns a new
 * one.
 */
export type Run = Readonly<RunFields>;

/** How the run left a state. */
export interface TakenExit {
  readonly from: string;
  readonly via: Transition | 'timeout' | 'interrupt' | 'failure' | 'rejection';
  /** The error code, if one of the state's `failureCases` was taken. For an interrupt, its signal. */
  readonly code?: string;
}

/** The run has made a write, or an ancestor had when it started the run. */
export const followsWrite = (run: Run): boolean => run.wrote || run.parentWrote === true;

export const hasEnded = (run: Run): boolean => run.status !== 'running' && run.status !== 'waiting';

/** Why the run cannot be resumed, whoever asks. */
export const resumeProblem = ({ status, stop }: Run): string | undefined =>
  status === 'failed' ? stop?.final : `it is ${status}, not failed`;

/**
 * The run's step is a signal or a poll after a write, whose end it may be waiting to learn, or a
 * timer on the way to one.
 */
export function awaitsPendingWrite(run: Run, workflow: Workflow): boolean {
  const { step } = run;
  if (!step?.transition.pause || !followsWrite(run)) return false;
  const { pause, target } = step.transition;
  if (pause.kind === 'poll') return true;
  return !step.results.get(0) && (pause.kind === 'signal' || leadsToOutcomeWait(workflow, target));
}
