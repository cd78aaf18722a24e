import type { JsonText } from '@interlock/json';
import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { insertJobsSql, type NewJob, NOW_MS_SQL, type WaitCursor } from '../job-queue';
import type { HashedKey } from './keys';
import type { TopicWait } from './subscriptions';

const STORE = `
  WITH sent AS MATERIALIZED (SELECT runtime.store_signal($1, $2, ${NOW_MS_SQL}) AS outcome),
    jobs AS (${insertJobsSql('$3', "(TABLE sent) = 'awaited'")})
  TABLE sent`;

const LOOK = `
  WITH root AS MATERIALIZED (SELECT runtime.root_start_seq($1) AS since),
  looks AS MATERIALIZED (
    SELECT place, since, (SELECT max(seq) FROM runtime.signals s WHERE s.topic = w.topic) AS seen,
      runtime.next_signal(($1, topic, since, coalesce(opened_at, (
        SELECT opened_at FROM runtime.subscriptions s WHERE run_id = $1 AND s.topic = w.topic
      ), 0), closes_at)::runtime.subscriptions, $5) AS next
    FROM root, unnest($2::bytea[], $3::float8[], $4::float8[])
      WITH ORDINALITY w(topic, opened_at, closes_at, place)
  )
  SELECT coalesce(seen, 0)::float8 AS seen, coalesce(seen <= since, true) AS "isEmpty", (
    SELECT json_build_object('id', id, 'seq', seq, 'sender', sender, 'broadcast', broadcast,
      'arrivedAt', arrived_at, 'data', data)
    FROM runtime.signals WHERE id = next
  ) AS next
  FROM looks ORDER BY place`;

/** Over `signals s` and `subscriptions w`. */
const CAN_TAKE = `s.topic = w.topic AND runtime.is_in_time(s, w) AND NOT EXISTS (
  SELECT FROM runtime.signal_takes WHERE signal_id = s.id AND taker = w.run_id)`;

// One signal wakes one wait, however many there are. A broadcast wakes them all.
const RECEIVERS = `
  SELECT run_id AS run, opened_at AS "openedAt" FROM runtime.subscriptions w
  WHERE topic = $1 AND (opened_at, run_id) > ($2, $3)
    AND EXISTS (SELECT FROM runtime.signals s WHERE ${CAN_TAKE} OFFSET 0)
  ORDER BY opened_at, run_id
  LIMIT (
    SELECT CASE WHEN bool_or(broadcast) THEN $4::int ELSE count(*) END
    FROM (SELECT broadcast FROM runtime.signals WHERE topic = $1 ORDER BY seq DESC LIMIT $4::int) newest
  )`;

// A signal that a wait has a right to stays until it is delivered, however long that takes.
const EXPIRE_SIGNALS = `
  DELETE FROM runtime.signals WHERE id = ANY(ARRAY(
    SELECT id FROM runtime.signals s WHERE expires_at <= $1
      AND NOT EXISTS (SELECT FROM runtime.subscriptions w WHERE ${CAN_TAKE} OFFSET 0)
    ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED))
  RETURNING name, EXISTS (SELECT FROM runtime.signal_takes WHERE signal_id = id) AS "wasTaken"`;

const EXPIRE_RECEIPTS = `
  DELETE FROM runtime.signal_receipts WHERE id = ANY(ARRAY(
    SELECT id FROM runtime.signal_receipts WHERE expires_at <= $1
    ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED))
  RETURNING 1`;

const BEFORE_ALL: WaitCursor = { openedAt: -1, run: '00000000-0000-0000-0000-000000000000' };

/** It goes to Postgres as JSON, under these field names. */
export interface NewSignal {
  readonly id: string;
  readonly topic: HashedKey;
  /** The `toKey` of the signal's namespace and name. */
  readonly name: string;
  readonly sender: string;
  readonly broadcast: boolean;
  readonly keep_ms: number;
  /** Stands for the idempotency key, and is kept for `receipt_ms`. */
  readonly receipt: HashedKey;
  readonly receipt_ms: number;
  /** Of the key and the data. */
  readonly digest: HashedKey;
  /** Stands for the bytes that a webhook's sender signed, and is kept for good. */
  readonly signed?: HashedKey;
  /** Without room, it is stored only if a run is waiting for it. */
  readonly has_room: boolean;
}

/** Only `awaited` and `kept` store the signal. `reused` is a repeated key with other content. */
export type StoreOutcome = 'awaited' | 'kept' | 'repeated' | 'reused' | 'full';

export interface StoredSignal {
  readonly id: string;
  /** Its place in the order of arrival. */
  readonly seq: number;
  readonly sender: string;
  readonly broadcast: boolean;
  readonly arrivedAt: number;
  readonly data: JsonText;
}

/** What a run found when it looked at one topic. */
export interface TopicLook {
  /** The `seq` of the topic's newest signal, or 0. */
  readonly seen: number;
  /** The topic has no signal that is newer than the run. */
  readonly isEmpty: boolean;
  /** The signal that is this run's to take. */
  readonly next: StoredSignal | null;
}

export interface SignalUsage {
  signals: number;
  bytes: number;
}

export interface ExpiredSignal {
  readonly name: string;
  /** It is a broadcast that some run took. */
  readonly wasTaken: boolean;
}

/** Stores signals and finds them. Taking one is part of a commit. */
@Injectable()
export class SignalStore {
  constructor(@Inject(Database) private readonly db: Database) {}

  /** `delivery` is stored with the signal if the outcome is `awaited`. */
  async store(signal: NewSignal, data: JsonText, delivery: NewJob): Promise<StoreOutcome> {
    const values = [JSON.stringify(signal), data, JSON.stringify([delivery])];
    const [row] = await this.db.prepared<{ outcome: StoreOutcome }>(STORE, values);
    return (row as { outcome: StoreOutcome }).outcome;
  }

  /** One look for each of a stored run's waits. Signals in `passed` are left out. */
  look(runId: string, waits: readonly TopicWait[], passed: string[]): Promise<TopicLook[]> {
    return this.db.prepared(LOOK, [
      runId,
      waits.map(({ topic }) => topic),
      waits.map(({ openedAt }) => openedAt),
      waits.map(({ closesAt }) => closesAt),
      passed,
    ]);
  }

  /** The oldest waits for which the topic has a signal. */
  readReceivers(topic: string, limit: number, after = BEFORE_ALL): Promise<WaitCursor[]> {
    return this.db.prepared(RECEIVERS, [topic, after.openedAt, after.run, limit]);
  }

  async readUsage(name: string, now: number): Promise<SignalUsage> {
    const sql = `
      SELECT count(*)::int AS signals, coalesce(sum(bytes), 0)::float8 AS bytes
      FROM runtime.signals WHERE name = $1 AND expires_at > $2`;
    return (await this.db.prepared<SignalUsage>(sql, [name, now]))[0] as SignalUsage;
  }

  /** For all namespaces. */
  deleteExpiredSignals(now: number, limit: number): Promise<ExpiredSignal[]> {
    return this.db.query(EXPIRE_SIGNALS, [now, limit]);
  }

  /** For all namespaces. Returns how many. */
  async deleteExpiredReceipts(now: number, limit: number): Promise<number> {
    return (await this.db.query(EXPIRE_RECEIPTS, [now, limit])).length;
  }
}
