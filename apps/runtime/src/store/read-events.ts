import type { Link } from '@interlock/history';
import { EVENT_FORMAT } from '@interlock/interpreter';
import type { Database } from './database';

const PAGE_EVENTS = 2000;
const PAGE_BYTES = 4 * 2 ** 20;

// A page ends with the event that takes it past its size. Lengths are known without reading payloads.
const READ_PAGE = `
  SELECT seq, format, facts, payload, salt, encode(digest, 'hex') AS digest,
    encode(hash, 'hex') AS hash
  FROM (
    SELECT *, sum(octet_length(payload))
      OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM runtime.events WHERE run_id = $1 AND seq > $2 AND seq <= $3
  ) page
  WHERE coalesce(bytes_before, 0) < ${PAGE_BYTES} ORDER BY seq`;

type EventRow = Pick<Link, 'seq' | 'facts' | 'hash'> &
  Record<'payload' | 'salt' | 'digest', string | null> & { format: number };

function linkOf({ seq, format, facts, payload, salt, digest, hash }: EventRow): Link {
  if (format > EVENT_FORMAT) throw new Error(`event format ${format} needs a later release`);
  return {
    seq,
    facts,
    payload: payload ?? undefined,
    salt: salt ?? undefined,
    digest: digest ?? undefined,
    hash,
  };
}

/** The first of the events after `after` and up to `upTo`: at least one, and a few MiB at most. */
export async function readPage(
  db: Database,
  runId: string,
  after: number,
  upTo: number,
): Promise<Link[]> {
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
): AsyncGenerator<Link[]> {
  while (after < upTo) {
    const page = await readPage(db, runId, after, upTo);
    after += page.length;
    yield page;
  }
}
