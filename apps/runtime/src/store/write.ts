// The rows of a commit. Field names are those of the columns that they fill.

interface RunState {
  id: string;
  status: string;
  state: string;
  reason: string | null;
  revision: number;
  head: string;
  job: string | null;
  attempt: number | null;
  wake_at: number | null;
  /** Milliseconds since the epoch. */
  at: number;
  ended: boolean;
}

export interface NewRun extends RunState {
  route_id: string;
  route_version: number;
  plan_digest: string;
  initiator: string;
  parent_id: string | null;
  start_key?: string;
  session_id?: string;
  session_key?: string;
  first_turn: string | null;
  turn: number | null;
  trace: string | null;
}

/** Lands only if the run still has the revision and the owner that its writer saw. */
export interface RunUpdate extends RunState {
  was_revision: number;
  was_job: string | null;
  was_attempt: number | null;
  strikes: number;
  /** The writer holds the run, and so gives way to one that has reserved the next commit. */
  yields?: boolean;
}

export interface EventRow {
  run_id: string;
  seq: number;
  facts: string;
  payload?: string;
  salt?: string;
  digest?: string;
  changes?: string;
  hash: string;
}

export interface JobRow {
  /** The run whose commit this job is part of. */
  run_id: string;
  id: string;
  name: string;
  data: object;
  group_id?: string;
  /** The committing replica holds it from the start, with no fetch. */
  claimed?: boolean;
  wake_at?: number;
}

export interface DeciderRow {
  run_id: string;
  audience: string;
  route_id: string;
  member: string;
  claims: readonly string[];
  status: string;
  barred: readonly string[];
  barred_now: readonly string[] | null;
}

export interface MemoryRow {
  run_id: string;
  at: number;
  first_turn: string | null;
  turn: number | null;
  /** JSON lists of notes. */
  session_notes?: string;
  recall_key?: string;
  recall_notes?: string;
}

export interface RecollectionRow {
  source: string;
  run_id: string;
  seq: number;
}

/** All that one commit stores: a change to one run, with the children that it starts. */
export class Write {
  readonly updates: RunUpdate[] = [];
  readonly inserts: NewRun[] = [];
  readonly events: EventRow[] = [];
  readonly jobs: JobRow[] = [];
  readonly deciders: DeciderRow[] = [];
  readonly memories: MemoryRow[] = [];
  readonly recollections: RecollectionRow[] = [];

  constructor(readonly runId: string) {}

  get bytes(): number {
    return this.events.reduce(
      (sum, { payload = '', changes = '' }) => sum + 400 + payload.length + changes.length,
      400,
    );
  }
}
