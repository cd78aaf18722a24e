import type { Link } from '@interlock/history';
import type { EventKind } from '@interlock/migrations';
import type { Database } from './database';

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

type EventRow = Pick<StoredLink, 'seq' | 'format' | 'facts' | 'hash'> &
  Record<'payload' | 'salt' | 'digest' | 'changes', string | null>;

const linkOf = (row: EventRow): StoredLink => ({
  ...row,
  payload: row.payload ?? undefined,
  salt: row.salt ?? undefined,
  digest: row.digest ?? undefined,
  changes: row.changes ?? undefined,
});

/** The kinds of event in a history, without reading what they hold. */
export function readEventKinds(db: Database, runId: string): Promise<EventKind[]> {
  const sql = `
    SELECT DISTINCT format, substring(facts FROM '"type":"([^"]*)"') AS type
    FROM runtime.events WHERE run_id = $1`;
  return db.query(sql, [runId]);
}

/** The first of the events after `after` and up to `upTo`: at least one, and a few MiB at most. */
export async function readPage(
  db: Database,
  runId: string,
  after: number,
  upTo: number,
): Promise<StoredLink[]> {
  if (after >= upTo) return [];
  const last = Math.min(upTo, after + PAGE_EVENTS);
  const rows = await db.prepared<EventRow>(READ_PAGE, [runId, after, last]);
  if (rows.at(-1)?.seq !== after + rows.length) {
    throw new Error(`run ${runId} lacks some of its events ${after + 1} to ${last}`);
  }
  return rows.map(linkOf);
}

export async function* readPages(
  db: Database,
  runId: string,
  after: number,
  upTo: number,
): AsyncGenerator<StoredLink[]> {
  while (after < upTo) {
    const page = await readPage(db, runId, after, upTo);
    after += page.length;
    yield page;
  }
}
