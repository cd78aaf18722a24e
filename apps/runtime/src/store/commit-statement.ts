import { EVENT_FORMAT } from '@interlock/interpreter';
import { deleteRunJobsSql, insertJobsSql } from '../job-queue';
import { finishedBatchItems } from './batch-schema';
import { FILING_TYPES, insertedGroups, SET_FILING } from './filing';
import { isNotStale, staleRuns, subscribed, taken, unsubscribed } from './signal-statements';
import type { EventRow, RunWrite } from './write';

type Rows = Exclude<keyof RunWrite, 'runId' | 'bytes' | 'events' | 'restoredAt'>;

const RUN_STATE = `id uuid, status text, state text, reason text, revision int, head bytea, job uuid,
  attempt int, wake_at float8, at float8, ended bool, ${FILING_TYPES}`;

const PLAN_AND_KEYS = 'plan_digest text, route_version int, keys text, key_terms text[]';

const SET_PLAN_AND_KEYS = `
  plan_digest = coalesce(u.plan_digest, r.plan_digest),
  route_version = coalesce(u.route_version, r.route_version),
  earlier_plans = CASE WHEN u.plan_digest <> r.plan_digest
    THEN array_append(r.earlier_plans, r.plan_digest) ELSE r.earlier_plans END,
  keys = CASE WHEN u.plan_digest IS NULL THEN r.keys ELSE u.keys END,
  key_terms = CASE WHEN u.plan_digest IS NULL THEN r.key_terms ELSE u.key_terms END`;

const RUN_IS_STORED = 'run_id IN (SELECT id FROM stored)';

// `r.id = ANY` repeats the join's condition, so that every query plan uses the primary key. The list
// is in a subquery to hide its length: otherwise Postgres would plan the statement again for each short list.
const updated = (rows: string, ids: string, condition: string, withPlans: boolean): string => `
  updated AS (
    UPDATE runtime.runs r
    SET status = u.status, state = u.state, reason = u.reason, revision = u.revision, head = u.head,
      job = u.job, job_attempt = u.attempt, wake_at = u.wake_at, strikes = u.strikes, reserved_until = NULL,
      updated_at = to_timestamp(u.at / 1000), ${SET_FILING}, ${withPlans ? `${SET_PLAN_AND_KEYS},` : ''}
      ended_at = CASE WHEN u.ended THEN to_timestamp(u.at / 1000) END
    FROM json_to_recordset(${rows})
      u(${RUN_STATE}, ${withPlans ? `${PLAN_AND_KEYS},` : ''}
        was_revision int, was_job uuid, was_attempt int, strikes int, yields bool)
    WHERE r.id = ANY((SELECT ${ids}::uuid[])::uuid[]) AND r.id = u.id AND r.revision = u.was_revision AND NOT r.sealed
      AND r.job IS NOT DISTINCT FROM u.was_job AND r.job_attempt IS NOT DISTINCT FROM u.was_attempt
      AND (u.yields AND r.reserved_until > now()) IS NOT TRUE AND ${condition}
    RETURNING r.id, CASE WHEN u.job IS DISTINCT FROM u.was_job THEN u.was_job END AS finished_job
  )`;

const FINISHED_JOBS = `
  finished_jobs AS (
    ${deleteRunJobsSql('SELECT finished_job FROM updated WHERE finished_job IS NOT NULL')}
  )`;

const inserted = (rows: string, condition: string): string => `
  inserted AS (
    INSERT INTO runtime.runs (id, route_id, route_version, plan_digest, initiator, parent_id,
      start_key, session_id, session_key, first_turn, turn, trace, status, state, reason, revision,
      group_id, error_code, warned, due_at, private_due_at, tally, keys, key_terms,
      private_initiator, initiator_name, overlap_key, head, job, job_attempt, wake_at, created_at, updated_at, ended_at)
    SELECT id, route_id, route_version, plan_digest, initiator, parent_id,
      start_key, session_id, session_key, first_turn, turn, trace, status, state, reason, revision,
      group_id, error_code, warned IS TRUE, due_at, private_due_at, tally, keys, key_terms,
      private_initiator, initiator_name, overlap_key, head, job, attempt, wake_at, to_timestamp(at / 1000), to_timestamp(at / 1000),
      CASE WHEN ended THEN to_timestamp(at / 1000) END
    FROM json_to_recordset(${rows}) n(${RUN_STATE}, ${PLAN_AND_KEYS}, route_id text,
      initiator text, private_initiator text, initiator_name text, parent_id uuid, start_key bytea, session_id text,
      session_key bytea, first_turn uuid, turn int, trace text, overlap_key bytea)
    WHERE (parent_id IS NULL OR parent_id IN (SELECT id FROM updated)) AND ${condition}
    ON CONFLICT DO NOTHING RETURNING id
  )`;

/**
 * Events are most of what is written, and most of each is JSON already. That holds no tab or line break, so
 * they go as lines of text, which neither side has to escape.
 */
const eventLine = (row: EventRow): string =>
  `${row.run_id}\t${row.seq}\t${row.facts}\t${row.payload ?? ''}\t${row.salt ?? ''}\t${row.digest ?? ''}\t${row.changes ?? ''}\t${row.hash}`;

const insertedEvents = (lines: string): string => `
  events AS (
    INSERT INTO runtime.events (run_id, seq, format, facts, payload, salt, digest, changes, hash)
    SELECT e[1]::uuid, e[2]::int, ${EVENT_FORMAT}, e[3], e[4], e[5]::uuid, e[6]::bytea, e[7], e[8]::bytea
    FROM (
      SELECT string_to_array(line, chr(9), '') e
      FROM unnest(string_to_array((SELECT ${lines}::text), chr(10))) line OFFSET 0
    ) split
    WHERE e[1]::uuid IN (SELECT id FROM stored)
  )`;

/** The other tables. Except for a group, a row is stored only if its run's row was. */
const DEPENDANTS: readonly (readonly [Rows, (rows: string) => string])[] = [
  ['jobs', (rows) => `jobs AS (${insertJobsSql(rows, RUN_IS_STORED)})`],
  [
    'deciders',
    (rows) => `
      decider_rows AS (
        SELECT * FROM json_to_recordset(${rows}) d(run_id uuid, audience bytea, route_id text,
          member text, claims text[], status text, barred text[], barred_now text[],
          group_id int8, due_at float8)
        WHERE ${RUN_IS_STORED}
      ), audiences AS (
        INSERT INTO runtime.audiences (id, route_id, member, claims)
        SELECT DISTINCT audience, route_id, member, claims FROM decider_rows ORDER BY audience
        ON CONFLICT DO NOTHING
      ), deciders AS (
        INSERT INTO runtime.deciders (run_id, audience, status, barred, barred_now, group_id, due_at)
        SELECT run_id, audience, status, barred, barred_now, group_id, due_at FROM decider_rows
        ON CONFLICT (run_id, audience) DO UPDATE
        SET status = excluded.status, barred = excluded.barred, barred_now = excluded.barred_now,
          group_id = excluded.group_id, due_at = excluded.due_at
      )`,
  ],
  [
    'memories',
    (rows) => `
      memories AS (
        INSERT INTO runtime.memories
          (run_id, ended_at, first_turn, turn, session_notes, recall_key, recall_notes, suppliers)
        SELECT run_id, to_timestamp(at / 1000), first_turn, turn, session_notes, recall_key,
          recall_notes, suppliers
        FROM json_to_recordset(${rows}) m(run_id uuid, at float8, first_turn uuid, turn int,
          session_notes text, recall_key bytea, recall_notes text, suppliers text)
        WHERE ${RUN_IS_STORED}
        ON CONFLICT (run_id) DO UPDATE
        SET ended_at = excluded.ended_at, first_turn = excluded.first_turn,
          session_notes = excluded.session_notes, suppliers = excluded.suppliers,
          recall_key = excluded.recall_key, recall_notes = excluded.recall_notes
      )`,
  ],
  [
    'recollections',
    (rows) => `
      recollections AS (
        INSERT INTO runtime.recollections (source, run_id, seq)
        SELECT source, run_id, seq
        FROM json_to_recordset(${rows}) c(source uuid, run_id uuid, seq int) WHERE ${RUN_IS_STORED}
      )`,
  ],
  ['subscribed', subscribed],
  ['unsubscribed', unsubscribed],
  ['takes', taken],
  ['groups', insertedGroups],
  [
    'parked',
    (rows) => `
      parked AS (
        UPDATE runtime.deciders d
        SET group_id = p.group_id, due_at = NULL, barred_now = NULL,
          status = CASE WHEN d.status = '' THEN '' ELSE 'waiting' END
        FROM json_to_recordset(${rows}) p(run_id uuid, group_id int8)
        WHERE d.run_id = p.run_id AND p.${RUN_IS_STORED}
      )`,
  ],
  [
    'uniqueKeys',
    (rows) => `
      unique_keys AS (
        INSERT INTO runtime.unique_keys
        SELECT * FROM json_populate_recordset(NULL::runtime.unique_keys, ${rows})
        WHERE ${RUN_IS_STORED} ORDER BY key ON CONFLICT (key, run_id) DO NOTHING
      )`,
  ],
  ['batchItems', finishedBatchItems],
];

const NO_RUNS = (name: string): string => `${name} AS (SELECT NULL::uuid AS id WHERE false)`;

const texts = new Map<string, string>();

/**
 * One statement for many writes. It returns the ids of the runs whose write was stored. A write whose
 * condition fails stores nothing. Tables that no write needs are left out, because each one costs time.
 */
export function commitStatement(writes: readonly RunWrite[]): { text: string; values: unknown[] } {
  const values: unknown[] = [];
  const parts: (() => string)[] = [];
  let shape = '';
  const add = (name: string, part: (rows: string) => string, rows: readonly object[]): boolean => {
    if (rows.length === 0) return false;
    const position = values.push(JSON.stringify(rows));
    parts.push(() => part(`$${position}`));
    shape += ` ${name}`;
    return true;
  };

  const checks = writes.flatMap((write) => write.topicChecks);
  const hasChecks = add('checks', staleRuns, checks);
  const isFresh = (id: string): string => (hasChecks ? isNotStale(id) : 'true');
  const updates = writes.flatMap((write) => write.updates);
  const ids = `$${values.length + 2}`;
  const withPlans = updates.some(({ plan_digest }) => plan_digest !== undefined);
  if (withPlans) shape += ' plans';
  if (add('updates', (rows) => updated(rows, ids, isFresh('r.id'), withPlans), updates)) {
    values.push(`{${updates.map(({ id }) => id).join()}}`);
  } else {
    parts.push(() => NO_RUNS('updated'));
  }
  if (updates.some(({ job, was_job }) => was_job !== null && job !== was_job)) {
    parts.push(() => FINISHED_JOBS);
    shape += ' finished';
  }
  const inserts = writes.flatMap((write) => write.inserts);
  if (!add('inserts', (rows) => inserted(rows, isFresh('id')), inserts))
    parts.push(() => NO_RUNS('inserted'));
  parts.push(() => 'stored AS (SELECT id FROM updated UNION ALL SELECT id FROM inserted)');
  const events = writes.flatMap((write) => write.events);
  if (events.length > 0) {
    const position = values.push(events.map(eventLine).join('\n'));
    parts.push(() => insertedEvents(`$${position}`));
    shape += ' events';
  }
  for (const [name, part] of DEPENDANTS) {
    if (!writes.some((write) => write[name].length > 0)) continue;
    add(
      name,
      part,
      writes.flatMap((write): object[] => write[name]),
    );
  }

  values.push(`{${writes.flatMap(({ restoredAt }) => restoredAt ?? []).join()}}`);

  let text = texts.get(shape);
  if (!text) {
    const result = `SELECT id FROM stored WHERE runtime.expect_identity($${values.length})`;
    texts.set(shape, (text = `WITH ${parts.map((part) => part()).join()} ${result}`));
  }
  return { text, values };
}
