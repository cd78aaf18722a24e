// The rows of a commit. Field names are those of the columns that they fill.
import type { Link } from '@interlock/history';
import type { NewJob } from '../job-queue';
import type { BatchItemRow } from './batch-schema';
import type { FilingColumns, GroupRow, KeyColumns } from './filing';
import { bytea } from './keys';

interface RunColumns extends FilingColumns, KeyColumns {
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

export interface NewRun extends RunColumns {
  route_id: string;
  route_version: number;
  plan_digest: string;
  /** A private run has only the second, so that its initiator's lists leave it out. */
  initiator?: string;
  private_initiator?: string;
  initiator_name?: string;
  parent_id: string | null;
  start_key?: string;
  overlap_key?: string;
  session_id?: string;
  session_key?: string;
  first_turn: string | null;
  turn: number | null;
  trace: string | null;
}

/** Is stored only if the run still has the revision, job and attempt that its writer read. */
export interface ChangedRun extends RunColumns {
  was_revision: number;
  was_job: string | null;
  was_attempt: number | null;
  strikes: number;
  /** The writer holds the run's lease, so it is refused while another has reserved the next commit. */
  yields?: boolean;
  /** Given only if the run's plan or its keys change. Without it, the keys stay as they are. */
  plan_digest?: string;
  route_version?: number;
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

export const eventRow = (run_id: string, link: Link): EventRow => ({
  run_id,
  seq: link.seq,
  facts: link.facts,
  payload: link.payload,
  salt: link.salt,
  digest: link.digest && bytea(link.digest),
  changes: link.changes,
  hash: bytea(link.hash),
});

export interface DeciderRow {
  run_id: string;
  audience: string;
  route_id: string;
  member: string;
  claims: readonly string[];
  status: string;
  barred: readonly string[];
  barred_now: readonly string[] | null;
  group_id: string;
  due_at?: number;
}

/** Says that a run holds a unique key. */
export interface UniqueKeyRow {
  key: string;
  run_id: string;
  /** It was started only because no other run held the key. */
  checked: boolean;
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
  /** A JSON list of subjects. */
  suppliers: string;
}

/** Says that the event `seq` of a run holds a copy of the memory that the run `source` left. */
export interface RecollectionRow {
  source: string;
  run_id: string;
  seq: number;
}

/** Locks a topic for the commit. With `seen` or `taken`, it is also a condition on the run's write. */
export interface TopicCheck {
  run_id: string;
  topic: string;
  /** The topic must have no signal after this one. */
  seen?: number;
  /** This signal must still be stored. */
  taken?: string;
}

export interface SubscriptionRow {
  run_id: string;
  topic: string;
  /** A stored run with the same topmost parent. Null if the run has no parent and starts in this commit. */
  relative: string | null;
  opened_at?: number;
  closes_at?: number;
}

/** Ends all of a run's subscriptions, except those to the topics in `kept`. */
export interface Unsubscription {
  run_id: string;
  kept: readonly string[];
}

export interface TakeRow {
  run_id: string;
  signal_id: string;
  broadcast: boolean;
}

/** All that one commit stores: a change to one run, with the children that it starts. */
export class RunWrite {
  readonly updates: ChangedRun[] = [];
  readonly inserts: NewRun[] = [];
  readonly events: EventRow[] = [];
  readonly jobs: NewJob[] = [];
  readonly deciders: DeciderRow[] = [];
  readonly memories: MemoryRow[] = [];
  readonly recollections: RecollectionRow[] = [];
  readonly topicChecks: TopicCheck[] = [];
  readonly subscribed: SubscriptionRow[] = [];
  readonly unsubscribed: Unsubscription[] = [];
  readonly takes: TakeRow[] = [];
  /** The run was parked unread, so its deciders' rows can only be moved along with it. */
  readonly parked: { run_id: string; group_id: string }[] = [];
  groups: GroupRow[] = [];
  readonly uniqueKeys: UniqueKeyRow[] = [];
  readonly batchItems: BatchItemRow[] = [];

  /** The `restoredAt` that its writer knew. The statement fails if the database has been restored since. */
  restoredAt?: number;

  constructor(readonly runId: string) {}

  get bytes(): number {
    return this.events.reduce(
      (sum, { payload = '', changes = '' }) => sum + 400 + payload.length + changes.length,
      400,
    );
  }
}
