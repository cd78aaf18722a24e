import { type EventOf, MEMORY_BOUND } from '@interlock/interpreter';
import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import type { HashedKey } from './keys';

/** The notes that the run `from` left for later runs. */
export type StoredMemory = Pick<EventOf<'remembered'>, 'from' | 'notes' | 'suppliers'>;

/** The latest run of a session. */
export interface SessionTurn {
  readonly planDigest: string;
  readonly firstTurn: string;
  readonly turn: number;
  readonly endedAt: Date | null;
  /** This turn has not ended, or an earlier one has been resumed. */
  readonly isBusy: boolean;
}

const LAST_TURN = `
  SELECT plan_digest AS "planDigest", first_turn AS "firstTurn", turn, ended_at AS "endedAt",
    EXISTS (SELECT FROM runtime.runs WHERE session_key = $1 AND ended_at IS NULL) AS "isBusy"
  FROM runtime.runs WHERE session_key = $1 ORDER BY turn DESC LIMIT 1`;

/** Selects only the newest memories that can fit the bound. In JSON, a character is at most 6 bytes. */
const newestMemories = (notes: string, where: string, order: string): string => `
  SELECT "from", notes, suppliers FROM (
    SELECT run_id AS "from", ${notes} AS notes, suppliers, row_number() OVER newest AS age,
      sum(octet_length(${notes})) OVER newest - octet_length(${notes}) AS newer_bytes
    FROM runtime.memories WHERE ${where} WINDOW newest AS (ORDER BY ${order})
    ORDER BY ${order} LIMIT $2
  ) m WHERE newer_bytes < ${MEMORY_BOUND.characters * 6} ORDER BY age DESC`;

const SESSION_NOTES = newestMemories('session_notes', 'first_turn = $1', 'turn DESC');
const RESULTS = newestMemories('recall_notes', 'recall_key = $1', 'ended_at DESC, run_id DESC');

/** Reads sessions and long-term memory. Memories come oldest first. */
@Injectable()
export class MemoryStore {
  constructor(@Inject(Database) private readonly db: Database) {}

  async lastTurn(sessionKey: HashedKey): Promise<SessionTurn | undefined> {
    return (await this.db.prepared<SessionTurn>(LAST_TURN, [sessionKey]))[0];
  }

  sessionNotes({ firstTurn }: SessionTurn): Promise<StoredMemory[]> {
    return this.read(SESSION_NOTES, firstTurn, MEMORY_BOUND.notes);
  }

  results(recallKey: HashedKey, count: number): Promise<StoredMemory[]> {
    return this.read(RESULTS, recallKey, count);
  }

  private async read(sql: string, key: string, limit: number): Promise<StoredMemory[]> {
    const rows = await this.db.prepared<Record<keyof StoredMemory, string>>(sql, [key, limit]);
    return rows.map(({ from, notes, suppliers }) => ({
      from,
      notes: JSON.parse(notes) as string[],
      suppliers: JSON.parse(suppliers) as string[],
    }));
  }
}
