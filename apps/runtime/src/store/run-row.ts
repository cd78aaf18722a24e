import type { Database } from './database';

/**
 * Who answers for a run. With `attempt`, a replica has claimed that attempt at the job; without, the
 * job is queued, or deferred until `wakeAt`. The pair of job and attempt is the ownership's epoch.
 */
export interface Custody {
  readonly job: string | null;
  readonly attempt: number | null;
  readonly wakeAt: number | null;
}

export const NO_CUSTODY: Custody = { job: null, attempt: null, wakeAt: null };

/** What the store keeps beside a run's events. */
export interface RunRow extends Custody {
  readonly id: string;
  readonly planDigest: string;
  readonly parentId: string | null;
  readonly firstTurn: string | null;
  readonly turn: number | null;
  readonly trace: string | null;
  /** The number of events. */
  readonly revision: number;
  /** The hash of the last one. */
  readonly head: string;
  /** How often the run has been taken over since a call of its own last ended. */
  readonly strikes: number;
  /** Some of its data was erased, so it takes no further event. */
  readonly sealed: boolean;
  readonly erasedAt: Date | null;
  readonly erasedBy: string | null;
}

const ROWS = `
  SELECT id, plan_digest AS "planDigest", parent_id AS "parentId", first_turn AS "firstTurn", turn,
    trace, revision, encode(head, 'hex') AS head, job, job_attempt AS attempt, wake_at AS "wakeAt",
    strikes, sealed, erased_at AS "erasedAt", erased_by AS "erasedBy"
  FROM runtime.runs`;
const READ_ROW = `${ROWS} WHERE id = $1`;

export async function readRow(db: Database, id: string): Promise<RunRow | undefined> {
  return (await db.prepared<RunRow>(READ_ROW, [id]))[0];
}

export async function readRows(db: Database, ids: readonly string[]): Promise<Map<string, RunRow>> {
  const rows = await db.prepared<RunRow>(`${ROWS} WHERE id = ANY($1)`, [ids]);
  return new Map(rows.map((row) => [row.id, row]));
}

/** A run as someone last saw it. With `restOnly`, its progress is of no interest until it rests. */
export interface Sighting {
  readonly id: string;
  readonly revision: number;
  readonly restOnly: boolean;
}

// The list of ids is redundant, but it holds every plan to the primary key.
const READ_CHANGED = `
  ${ROWS} JOIN unnest($1::uuid[], $2::int[], $3::bool[]) seen(id, known, rest_only) USING (id)
  WHERE id = ANY($1) AND revision > known AND NOT (rest_only AND status = 'running')`;

export const readChanged = (db: Database, seen: readonly Sighting[]): Promise<RunRow[]> =>
  db.prepared(READ_CHANGED, [
    seen.map(({ id }) => id),
    seen.map(({ revision }) => revision),
    seen.map(({ restOnly }) => restOnly),
  ]);

export type Position = Pick<RunRow, 'id' | 'revision' | 'job' | 'attempt'>;

export const readPositions = (db: Database, ids: readonly string[]): Promise<Position[]> =>
  db.prepared(
    'SELECT id, revision, job, job_attempt AS attempt FROM runtime.runs WHERE id = ANY($1)',
    [ids],
  );

export async function findByStartKey(db: Database, key: string): Promise<string | undefined> {
  const sql = 'SELECT id FROM runtime.runs WHERE start_key = $1';
  return (await db.prepared<{ id: string }>(sql, [key]))[0]?.id;
}

/**
 * Takes a run from whoever held an earlier attempt at its job, so that none of their commits lands
 * from now on. Gives the run's strikes, or nothing if the job or the attempt is stale.
 */
export async function fence(
  db: Database,
  id: string,
  job: string,
  attempt: number,
): Promise<number | undefined> {
  const sql = `
    UPDATE runtime.runs SET job_attempt = $3
    WHERE id = $1 AND job = $2 AND coalesce(job_attempt, 0) <= $3 RETURNING strikes`;
  return (await db.prepared<{ strikes: number }>(sql, [id, job, attempt]))[0]?.strikes;
}

export async function setStrikes(db: Database, id: string, strikes: number): Promise<void> {
  await db.prepared('UPDATE runtime.runs SET strikes = $2 WHERE id = $1', [id, strikes]);
}

/** Holds the run's holder back for a moment, or until another's commit lands. */
export async function reserveCommit(db: Database, id: string): Promise<void> {
  const sql = `UPDATE runtime.runs SET reserved_until = now() + interval '500ms' WHERE id = $1`;
  await db.prepared(sql, [id]);
}
