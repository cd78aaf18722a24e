import { migrate } from '@interlock/postgres';
import { type Migration, sql } from 'kysely';
import { installQueues, wakeTimersSql } from '../job-queue';
import { BATCH_SCHEMA } from './batch-schema';
import { DELETION_SCHEMA } from './deletion-schema';
import { KEPT_PROGRESS_SCHEMA } from './kept-progress';
import { NAMES_SCHEMA } from './names-schema';
import { RESTORE_SCHEMA } from './restore-schema';
import { SEARCH_SCHEMA } from './search-schema';
import { SIGNAL_SCHEMA } from './signal-schema';
import { STATISTICS_SCHEMA } from './statistics-schema';

const migration = (statements: string): Migration => ({
  up: async (db) => void (await sql.raw(statements).execute(db)),
});

/** Release 0.1.0 listed its migrations in another table, so a table that exists shows that it ran this one. */
const unlessPresent = (table: string, statements: string): Migration => ({
  async up(db) {
    const { rows } = await sql`SELECT WHERE to_regclass(${table}) IS NULL`.execute(db);
    if (rows.length > 0) await migration(statements).up(db);
  },
});

/** Applied in the order of their names. One that has been released never changes. */
const migrationsOf = (url: string): Record<string, Migration> => ({
  '0001-runs': unlessPresent(
    'runtime.runs',
    `
    DO $$ BEGIN
      IF current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE 'The database must have the encoding UTF8, or some replies could not be recorded.';
      END IF;
    END $$;

    CREATE TABLE runtime.plans (
      digest text PRIMARY KEY,
      text text NOT NULL
    );

    -- A step changes no indexed column, and finds room in its page, so it touches no index.
    CREATE TABLE runtime.runs (
      id uuid PRIMARY KEY,
      route_id text COLLATE "C" NOT NULL,
      route_version integer NOT NULL,
      plan_digest text NOT NULL,
      initiator text COLLATE "C" NOT NULL,
      parent_id uuid,
      start_key bytea,
      session_id text COLLATE "C",
      session_key bytea,
      first_turn uuid,
      turn integer,
      trace text,
      status text COLLATE "C" NOT NULL,
      state text NOT NULL,
      reason text COLLATE "C",
      revision integer NOT NULL,
      head bytea NOT NULL,
      job uuid,
      attempt integer,
      wake_at double precision,
      strikes integer NOT NULL DEFAULT 0,
      reserved_until timestamptz,
      sealed boolean NOT NULL DEFAULT false,
      created_at timestamptz NOT NULL,
      updated_at timestamptz NOT NULL,
      ended_at timestamptz,
      erased_at timestamptz,
      erased_by text,
      remains text
    ) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05);

    CREATE UNIQUE INDEX runs_start_key ON runtime.runs (start_key) WHERE start_key IS NOT NULL;
    CREATE UNIQUE INDEX runs_turn ON runtime.runs (session_key, turn) WHERE session_key IS NOT NULL;
    CREATE UNIQUE INDEX runs_open_turn ON runtime.runs (session_key)
      WHERE session_key IS NOT NULL AND ended_at IS NULL;
    CREATE INDEX runs_status ON runtime.runs (status, id);
    CREATE INDEX runs_route ON runtime.runs (route_id, status, id);
    CREATE INDEX runs_initiator ON runtime.runs (initiator, status, id);
    CREATE INDEX runs_initiator_route ON runtime.runs (initiator, route_id, status, id);
    CREATE INDEX runs_session ON runtime.runs (session_id, status, id) WHERE session_id IS NOT NULL;
    CREATE INDEX runs_parent ON runtime.runs (parent_id) WHERE parent_id IS NOT NULL;
    CREATE INDEX runs_reason ON runtime.runs (reason) WHERE reason IS NOT NULL;
    CREATE INDEX runs_retained ON runtime.runs (ended_at)
      WHERE ended_at IS NOT NULL AND erased_at IS NULL AND parent_id IS NULL;

    -- JSON is kept as text: jsonb would refuse NUL, reorder keys and so break the hashes.
    CREATE TABLE runtime.events (
      run_id uuid NOT NULL,
      seq integer NOT NULL,
      format smallint NOT NULL,
      facts text NOT NULL,
      payload text,
      salt uuid,
      digest bytea,
      hash bytea NOT NULL,
      PRIMARY KEY (run_id, seq)
    );

    -- Each kind of caller that decides something on a route. A caller belongs to few of them.
    CREATE TABLE runtime.audiences (
      id bytea PRIMARY KEY,
      route_id text NOT NULL,
      member text NOT NULL,
      claims text[] NOT NULL
    );
    CREATE INDEX audiences_member ON runtime.audiences (member);

    -- barred_now is null unless the run waits for this audience.
    CREATE TABLE runtime.deciders (
      run_id uuid NOT NULL,
      audience bytea NOT NULL,
      status text COLLATE "C" NOT NULL,
      barred text[] NOT NULL,
      barred_now text[],
      PRIMARY KEY (run_id, audience)
    ) WITH (autovacuum_vacuum_scale_factor = 0.02);
    CREATE INDEX deciders_seen ON runtime.deciders (audience, status, run_id);
    CREATE INDEX deciders_inbox ON runtime.deciders (audience, run_id) WHERE barred_now IS NOT NULL;

    CREATE TABLE runtime.memories (
      run_id uuid PRIMARY KEY,
      ended_at timestamptz NOT NULL,
      first_turn uuid,
      turn integer,
      session_notes text,
      recall_key bytea,
      recall_notes text
    );
    CREATE INDEX memories_session ON runtime.memories (first_turn, turn)
      WHERE first_turn IS NOT NULL;
    CREATE INDEX memories_recall ON runtime.memories (recall_key, ended_at, run_id)
      WHERE recall_key IS NOT NULL;

    -- Where each memory was copied. The foreign key settles the race of a start with an erasure.
    CREATE TABLE runtime.recollections (
      source uuid NOT NULL CONSTRAINT recollections_source REFERENCES runtime.memories,
      run_id uuid NOT NULL,
      seq integer NOT NULL,
      PRIMARY KEY (source, run_id, seq)
    );
    CREATE INDEX recollections_run ON runtime.recollections (run_id);
  `,
  ),
  // pg-boss commits its own transactions, so it gets its own connection, under the same lock.
  '0002-queues': { up: () => installQueues(url) },

  // Release 0.1.0 would misread these events, and does not look for migrations that it lacks.
  '0003-changes': migration(`
    -- 0.1.0 names this column in every statement on a run, so a running replica of it now fails.
    ALTER TABLE runtime.runs RENAME attempt TO job_attempt;
    ALTER TABLE runtime.events ADD changes text;

    -- 0.1.0 put no limit on Retry-After. Runs that wait for a retry are woken, so that the limit applies.
    ${wakeTimersSql("SELECT job FROM runtime.runs WHERE status = 'running'")};

    -- A replica of 0.1.0 that starts finds this unknown migration, and stops with its name as the error.
    DROP TABLE IF EXISTS runtime.kysely_migration;
    CREATE TABLE runtime.kysely_migration AS
      SELECT '0003-changes (release 0.1.0 cannot run on this database)' AS name,
        to_json(now()) #>> '{}' AS timestamp;
  `),

  '0004-signals': migration(SIGNAL_SCHEMA),

  '0005-schedules': migration(`
    CREATE TABLE runtime.schedules (
      id text COLLATE "C" PRIMARY KEY,
      handled_until double precision NOT NULL DEFAULT 0,
      paused_by text,
      last_outcome text,
      last_tick text
    );

    -- Set for the runs of a schedule that allows no overlap.
    ALTER TABLE runtime.runs ADD overlap_key bytea;
    CREATE UNIQUE INDEX runs_open_tick ON runtime.runs (overlap_key)
      WHERE overlap_key IS NOT NULL AND ended_at IS NULL;
  `),

  '0006-rates': migration(`
    -- Unlogged, so that taking a turn waits for no disk. A crash of Postgres forgets only the last turn.
    CREATE UNLOGGED TABLE runtime.rates (
      id text COLLATE "C" PRIMARY KEY,
      last_turn double precision NOT NULL
    );
  `),

  '0007-search': migration(SEARCH_SCHEMA),

  '0008-batches': migration(BATCH_SCHEMA),

  '0009-statistics': migration(STATISTICS_SCHEMA),

  '0011-deletion': migration(DELETION_SCHEMA),

  '0012-restores': migration(RESTORE_SCHEMA),

  '0014-kept-progress': migration(KEPT_PROGRESS_SCHEMA),

  '0013-names': migration(NAMES_SCHEMA),

  '0015-memory-suppliers': migration(`
    ALTER TABLE runtime.memories ADD suppliers text NOT NULL DEFAULT '[]';
  `),

  '0016-private-runs': migration(`
    -- A private run has its initiator here, and none in \`initiator\`, by which lists find a caller's own runs.
    ALTER TABLE runtime.runs ADD private_initiator text COLLATE "C", ALTER initiator DROP NOT NULL;
  `),
});

export const migrateStore = (url: string): Promise<void> =>
  migrate(url, 'runtime', migrationsOf(url), 'migrations');
