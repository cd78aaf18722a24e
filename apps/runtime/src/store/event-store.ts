import type { Link } from '@interlock/history';
import type { EventKind } from '@interlock/migrations';
import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import type { RunRow } from './run-row';

const PAGE_EVENTS = 2000;
const PAGE_BYTES = 4 * 2 ** 20;

// A page ends with the event that takes it past its size. Lengths are known without reading payloads.
const READ_PAGE = `
  SELECT seq, format, facts, payload, salt, encode(digest, 'hex') AS digest, changes,
    encode(hash, 'hex') AS hash
  FROM (
    SELECT *, sum(coalesce(octet_length(payload), 0) + coalesce(octet_length(changes), 0))
      OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM runtime.events WHERE run_id = $1 AND seq > $2 AND seq <= $3
  ) page
  WHERE coalesce(bytes_before, 0) < ${PAGE_BYTES} ORDER BY seq`;

export interface StoredLink extends Link {
  readonly format: number;
}

type SelectedEvent = Pick<StoredLink, 'seq' | 'format' | 'facts' | 'hash'> &
  Record<'payload' | 'salt' | 'digest' | 'changes', string | null>;

const linkOf = (row: SelectedEvent): StoredLink => ({
  ...row,
  payload: row.payload ?? undefined,
  salt: row.salt ?? undefined,
  digest: row.digest ?? undefined,
  changes: row.changes ?? undefined,
});

/** Reads the events of runs. It takes a run's row and not its id, because reading a row takes a namespace. */
@Injectable()
export class EventStore {
  constructor(@Inject(Database) private readonly db: Database) {}

  /** The kinds of event in a history, without reading what they hold. */
  readKinds({ id }: RunRow): Promise<EventKind[]> {
    const sql = `
      SELECT DISTINCT format, substring(facts FROM '"type":"([^"]*)"') AS type
      FROM runtime.events WHERE run_id = $1`;
    return this.db.query(sql, [id]);
  }

  /** The first of the events after `after` and up to `upTo`: at least one, and a few MiB at most. */
  async readPage({ id, revision }: RunRow, after: number, upTo = revision): Promise<StoredLink[]> {
    if (after >= upTo) return [];
    const last = Math.min(upTo, after + PAGE_EVENTS);
    const rows = await this.db.prepared<SelectedEvent>(READ_PAGE, [id, after, last]);
    if (rows.at(-1)?.seq !== after + rows.length) {
      throw new Error(`run ${id} lacks some of its events ${after + 1} to ${last}`);
    }
    return rows.map(linkOf);
  }

  /** All events after `after`, up to the row's revision. */
  async *readPages(row: RunRow, after = 0): AsyncGenerator<StoredLink[]> {
    while (after < row.revision) {
      const page = await this.readPage(row, after);
      after += page.length;
      yield page;
    }
  }
}
