// The parts of the commit statement that only runs with subscriptions need. `rows` names a JSON list.

/** The runs whose commits must not be stored, because a signal has come or gone since they looked. */
export const staleRuns = (rows: string): string =>
  `stale AS MATERIALIZED (SELECT runtime.check_topics(${rows}) AS ids)`;

/** Every run that is written passes this first, so the topics are locked before any row is. */
export const isNotStale = (id: string): string => `${id} <> ALL((TABLE stale)::uuid[])`;

// A run that starts now has missed no signal of these topics, because they are locked.
export const subscribed = (rows: string): string => `
  subscribed AS (
    INSERT INTO runtime.subscriptions AS w (run_id, topic, since, opened_at, closes_at)
    SELECT run_id, topic,
      CASE WHEN relative IS NULL THEN nextval('runtime.arrivals') ELSE runtime.root_start_seq(relative) END,
      coalesce(opened_at, 0), closes_at
    FROM json_to_recordset(${rows})
      n(run_id uuid, topic bytea, relative uuid, opened_at float8, closes_at float8)
    WHERE run_id IN (SELECT id FROM stored)
    ON CONFLICT (run_id, topic) DO UPDATE
    SET opened_at = coalesce(nullif(excluded.opened_at, 0), w.opened_at), closes_at = excluded.closes_at
  )`;

// `= ANY` repeats the join's condition, so that every query plan uses the primary key.
export const unsubscribed = (rows: string): string => `
  unsubscribed AS (
    DELETE FROM runtime.subscriptions w USING json_to_recordset(${rows}) u(run_id uuid, kept bytea[])
    WHERE w.run_id = ANY(ARRAY(SELECT id FROM stored)) AND w.run_id = u.run_id AND w.topic <> ALL(kept)
  )`;

/** A signal that goes to one run is deleted, so its data is then only in that run's event. */
export const taken = (rows: string): string => `
  takes AS (
    INSERT INTO runtime.signal_takes (signal_id, taker, run_id)
    SELECT signal_id, CASE WHEN broadcast THEN run_id ELSE signal_id END, run_id
    FROM json_to_recordset(${rows}) t(run_id uuid, signal_id uuid, broadcast bool)
    WHERE run_id IN (SELECT id FROM stored) ORDER BY t.signal_id
    RETURNING signal_id
  ), taken_signals AS (
    DELETE FROM runtime.signals WHERE id = ANY(ARRAY(TABLE takes)) AND NOT broadcast
  )`;
