// Part of a migration, so it never changes once it is released.
//
// A topic is a signal's name with one key. Storing a signal takes its topic's lock exclusively, and a
// commit that depends on the topic takes it shared. The rest is done in functions, because only a
// function can take a lock and then read what was committed while it waited, all in one statement.
export const SIGNAL_SCHEMA = `
  -- Orders the starts of runs and the arrivals of signals, whatever the clocks say.
  CREATE SEQUENCE runtime.arrivals;
  ALTER TABLE runtime.runs ADD start_seq bigint;
  ALTER TABLE runtime.runs ALTER start_seq SET DEFAULT nextval('runtime.arrivals');

  -- The signals that a run may still take. Times are milliseconds since the epoch.
  CREATE TABLE runtime.signals (
    id uuid PRIMARY KEY,
    topic bytea NOT NULL,
    seq bigint NOT NULL,
    name text COLLATE "C" NOT NULL,
    sender text NOT NULL,
    broadcast boolean NOT NULL,
    arrived_at double precision NOT NULL,
    expires_at double precision NOT NULL,
    bytes integer NOT NULL,
    data text NOT NULL
  ) WITH (autovacuum_vacuum_scale_factor = 0.02);
  CREATE INDEX signals_topic ON runtime.signals (topic, seq);
  CREATE INDEX signals_name ON runtime.signals (name, expires_at) INCLUDE (bytes);
  CREATE INDEX signals_expiry ON runtime.signals (expires_at);

  -- since is the start_seq of the run's topmost parent. closes_at is when the wait runs out.
  CREATE TABLE runtime.subscriptions (
    run_id uuid NOT NULL,
    topic bytea NOT NULL,
    since bigint NOT NULL,
    opened_at double precision NOT NULL,
    closes_at double precision,
    PRIMARY KEY (run_id, topic)
  ) WITH (autovacuum_vacuum_scale_factor = 0.02);
  CREATE INDEX subscriptions_topic ON runtime.subscriptions (topic, opened_at, run_id);

  -- taker is the run for a broadcast, and otherwise the signal itself. So the key settles a race of two takes.
  CREATE TABLE runtime.signal_takes (
    signal_id uuid NOT NULL,
    taker uuid NOT NULL,
    run_id uuid NOT NULL,
    CONSTRAINT signal_takes_once PRIMARY KEY (signal_id, taker)
  );
  CREATE INDEX signal_takes_run ON runtime.signal_takes (run_id);

  -- Recognises a repeated send. digest is of the key and the data, and is null once those are erased.
  CREATE TABLE runtime.signal_receipts (
    id bytea PRIMARY KEY,
    signal_id uuid,
    digest bytea,
    expires_at double precision
  );
  CREATE INDEX signal_receipts_signal ON runtime.signal_receipts (signal_id) WHERE signal_id IS NOT NULL;
  CREATE INDEX signal_receipts_expiry ON runtime.signal_receipts (expires_at) WHERE expires_at IS NOT NULL;

  -- Topics share 128 locks, so that a large commit cannot fill the server's lock table.
  CREATE FUNCTION runtime.topic_lock(topic bytea) RETURNS integer LANGUAGE sql IMMUTABLE
  AS 'SELECT get_byte(topic, 0) % 128';

  CREATE FUNCTION runtime.root_start_seq(run uuid) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
  DECLARE result bigint;
  BEGIN
    WHILE run IS NOT NULL LOOP
      SELECT parent_id, start_seq INTO run, result FROM runtime.runs WHERE id = run;
    END LOOP;
    RETURN coalesce(result, 0);
  END $$;

  -- Whether the signal came in time for the wait, and was still kept when the wait opened.
  CREATE FUNCTION runtime.is_in_time(s runtime.signals, w runtime.subscriptions) RETURNS boolean
  LANGUAGE sql IMMUTABLE AS $$
    SELECT s.seq > w.since AND s.expires_at > w.opened_at
      AND (w.closes_at IS NULL OR s.arrived_at < w.closes_at OR s.arrived_at <= w.opened_at)
  $$;

  -- The signal that is this wait's to take, when each signal in turn goes to the oldest wait that is left.
  CREATE FUNCTION runtime.next_signal(own runtime.subscriptions, passed uuid[]) RETURNS uuid
  LANGUAGE plpgsql STABLE AS $$
  DECLARE s runtime.signals; older uuid; served uuid[] := ARRAY[own.run_id]; earliest bigint;
  BEGIN
    PERFORM FROM runtime.signals WHERE topic = own.topic AND seq > own.since LIMIT 1;
    IF NOT FOUND THEN RETURN NULL; END IF;
    SELECT least(own.since, min(since)) INTO earliest FROM runtime.subscriptions
    WHERE topic = own.topic AND (opened_at, run_id) < (own.opened_at, own.run_id);
    FOR s IN
      SELECT * FROM runtime.signals WHERE topic = own.topic AND seq > earliest AND id <> ALL(passed)
      ORDER BY seq
    LOOP
      IF s.broadcast THEN
        PERFORM FROM runtime.signal_takes WHERE signal_id = s.id AND taker = own.run_id;
      ELSE
        SELECT run_id INTO older FROM runtime.subscriptions w
        WHERE topic = own.topic AND (opened_at, run_id) < (own.opened_at, own.run_id)
          AND run_id <> ALL(served) AND runtime.is_in_time(s, w)
        ORDER BY opened_at, run_id LIMIT 1;
        IF FOUND THEN served := served || older; END IF;
      END IF;
      IF NOT FOUND AND runtime.is_in_time(s, own) THEN RETURN s.id; END IF;
    END LOOP;
    RETURN NULL;
  END $$;

  -- Locks the topics of a commit, in order, and returns the runs for which they have changed.
  CREATE FUNCTION runtime.check_topics(checks json) RETURNS uuid[] LANGUAGE plpgsql AS $$
  DECLARE slot integer;
  BEGIN
    FOR slot IN
      SELECT DISTINCT runtime.topic_lock(topic) FROM json_to_recordset(checks) c(topic bytea) ORDER BY 1
    LOOP
      PERFORM pg_advisory_xact_lock_shared(hashtext('interlock.signals'), slot);
    END LOOP;
    RETURN ARRAY(
      SELECT run_id FROM json_to_recordset(checks) c(run_id uuid, topic bytea, seen bigint, taken uuid)
      WHERE (SELECT max(seq) FROM runtime.signals s WHERE s.topic = c.topic) > seen
        OR taken IS DISTINCT FROM (SELECT id FROM runtime.signals WHERE id = taken));
  END $$;

  -- Returns repeated, reused or full if it stored nothing, and otherwise awaited or kept.
  CREATE FUNCTION runtime.store_signal(sent json, body text, began double precision) RETURNS text
  LANGUAGE plpgsql AS $$
  DECLARE n record; first_digest bytea; is_awaited boolean; arrival double precision;
  BEGIN
    SELECT * INTO n FROM json_to_record(sent) x(id uuid, topic bytea, name text, sender text,
      broadcast boolean, keep_ms float8, receipt bytea, receipt_ms float8, digest bytea, signed bytea,
      has_room boolean);
    PERFORM pg_advisory_xact_lock(hashtext('interlock.signals'), runtime.topic_lock(n.topic));
    arrival := floor(began + extract(epoch FROM clock_timestamp() - now()) * 1000);

    PERFORM FROM runtime.signal_receipts WHERE id = n.signed;
    IF FOUND THEN RETURN 'repeated'; END IF;
    INSERT INTO runtime.signal_receipts VALUES (n.receipt, n.id, n.digest, arrival + n.receipt_ms)
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
      SELECT digest INTO first_digest FROM runtime.signal_receipts WHERE id = n.receipt;
      RETURN CASE WHEN first_digest <> n.digest THEN 'reused' ELSE 'repeated' END;
    END IF;

    is_awaited := EXISTS (SELECT FROM runtime.subscriptions WHERE topic = n.topic);
    -- Signals that nobody wants must not keep out the one that a run is waiting for.
    IF NOT n.has_room AND NOT (is_awaited AND NOT EXISTS (
      SELECT FROM runtime.signals s JOIN runtime.subscriptions w USING (topic)
      WHERE topic = n.topic AND runtime.is_in_time(s, w)
    )) THEN
      DELETE FROM runtime.signal_receipts WHERE id = n.receipt;
      RETURN 'full';
    END IF;
    IF n.signed IS NOT NULL THEN
      INSERT INTO runtime.signal_receipts (id) VALUES (n.signed) ON CONFLICT DO NOTHING;
      IF NOT FOUND THEN RETURN 'repeated'; END IF;
    END IF;
    INSERT INTO runtime.signals VALUES (n.id, n.topic, nextval('runtime.arrivals'), n.name, n.sender,
      n.broadcast, arrival, arrival + n.keep_ms, octet_length(body), body);
    RETURN CASE WHEN is_awaited THEN 'awaited' ELSE 'kept' END;
  END $$;`;
