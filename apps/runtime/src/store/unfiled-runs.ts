import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { type Filing, FILING_TYPES, insertedGroups, type KeyColumns, SET_FILING } from './filing';

export interface RunToFile extends Filing {
  readonly id: string;
  /** At which the run was read. */
  readonly revision: number;
  readonly keys: KeyColumns;
  readonly isPrivate?: boolean;
}

// A row that is locked is left for later, so this never waits for a commit, nor deadlocks with one.
const FILE = `
  WITH locked AS (
    SELECT id FROM runtime.runs WHERE id = ANY($2) FOR NO KEY UPDATE SKIP LOCKED
  ), filed AS (
    UPDATE runtime.runs r SET filed = true, ${SET_FILING},
      keys = CASE WHEN r.erased_at IS NULL THEN u.keys END,
      key_terms = CASE WHEN r.erased_at IS NULL THEN u.key_terms END,
      initiator = CASE WHEN u.is_private THEN NULL ELSE r.initiator END,
      private_initiator = CASE WHEN u.is_private THEN r.initiator END
    FROM json_to_recordset($1)
      u(id uuid, revision int, keys text, key_terms text[], is_private bool, ${FILING_TYPES})
    WHERE r.id = ANY(ARRAY(TABLE locked)) AND r.id = u.id AND r.revision = u.revision
      AND coalesce(NOT r.filed, false)
    RETURNING r.id, r.group_id, r.due_at
  ), deciders AS (
    UPDATE runtime.deciders d SET group_id = f.group_id, due_at = f.due_at
    FROM filed f WHERE d.run_id = ANY($2) AND d.run_id = f.id
  ), ${insertedGroups('$3')}
  SELECT id FROM filed`;

/** The runs that were stored before lists had keys and groups. */
@Injectable()
export class UnfiledRuns {
  constructor(@Inject(Database) private readonly db: Database) {}

  /** Of all namespaces, newest first. */
  async read(except: readonly string[], limit: number): Promise<string[]> {
    const sql = `
      SELECT id FROM runtime.runs WHERE NOT filed AND id <> ALL($1) ORDER BY id DESC LIMIT $2`;
    return (await this.db.query<{ id: string }>(sql, [except, limit])).map(({ id }) => id);
  }

  /** A run that has changed since it was read stays unfiled. One that was erased meanwhile gets no keys. */
  async file(runs: readonly RunToFile[]): Promise<void> {
    const rows = runs.map(({ id, revision, columns, keys, isPrivate }) => ({
      id,
      revision,
      is_private: isPrivate,
      ...columns,
      ...keys,
    }));
    const groups = runs.map(({ group }) => group);
    const ids = runs.map(({ id }) => id);
    await this.db.query(FILE, [JSON.stringify(rows), ids, JSON.stringify(groups)]);
  }
}
