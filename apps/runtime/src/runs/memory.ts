import {
  boundNotes,
  MEMORY_BOUND,
  memoryKey,
  recallNote,
  sessionNotes,
} from '@interlock/interpreter';
import type { JsonText } from '@interlock/json';
import type { Workflow } from '@interlock/plan';
import { ServiceError } from '@interlock/service';
import { type Database, keyOf } from '../store/database';
import type { MemoryRow } from '../store/write';
import type { Birth } from './draft';
import type { Snapshot } from './snapshot';

type Memories = Birth['memories'];

export interface Turn {
  readonly planDigest: string;
  readonly firstTurn: string;
  readonly turn: number;
  readonly endedAt: Date | null;
  /** This turn has not ended, or an earlier one has been resumed. */
  readonly isBusy: boolean;
}

export const sessionBusy = (): ServiceError =>
  new ServiceError('SESSION_BUSY', 'Another turn of this session has not ended yet.');

/** The caller is part of the key, so nobody can name another's session. */
export const sessionKey = (caller: string, route: string, session: string): string =>
  keyOf(caller, route, session);

function recallKey(workflow: Workflow, caller: string, goal: JsonText): string | undefined {
  const key = memoryKey(workflow, goal);
  if (key === undefined) return undefined;
  return keyOf(workflow.route, workflow.longTerm?.shared ? null : caller, key);
}

export async function lastTurn(db: Database, key: string): Promise<Turn | undefined> {
  const sql = `
    SELECT plan_digest AS "planDigest", first_turn AS "firstTurn", turn, ended_at AS "endedAt",
      EXISTS (SELECT FROM runtime.runs WHERE session_key = $1 AND ended_at IS NULL) AS "isBusy"
    FROM runtime.runs WHERE session_key = $1 ORDER BY turn DESC LIMIT 1`;
  return (await db.prepared<Turn>(sql, [key]))[0];
}

/** Reads, newest first, only as many memories as can fit the bound; a character is at most 6 bytes. */
const newestMemories = (notes: string, where: string, order: string): string => `
  SELECT "from", notes FROM (
    SELECT run_id AS "from", ${notes} AS notes, row_number() OVER newest AS age,
      sum(octet_length(${notes})) OVER newest - octet_length(${notes}) AS newer_bytes
    FROM runtime.memories WHERE ${where} WINDOW newest AS (ORDER BY ${order})
    ORDER BY ${order} LIMIT $2
  ) m WHERE newer_bytes < ${MEMORY_BOUND.characters * 6} ORDER BY age DESC`;

const TURNS = newestMemories('session_notes', 'first_turn = $1', 'turn DESC');
const RESULTS = newestMemories('recall_notes', 'recall_key = $1', 'ended_at DESC, run_id DESC');

async function read(db: Database, sql: string, key: string, limit: number): Promise<Memories> {
  const rows = await db.prepared<{ from: string; notes: string }>(sql, [key, limit]);
  return rows.map(({ from, notes }) => ({ from, notes: JSON.parse(notes) as string[] }));
}

/** What a new run starts with, oldest first: recalled results, then its session's earlier notes. */
export async function recall(
  db: Database,
  workflow: Workflow,
  caller: string,
  goal: JsonText,
  firstTurn?: string,
): Promise<Memories> {
  const key = recallKey(workflow, caller, goal);
  const count = Math.min(workflow.longTerm?.recall ?? 0, MEMORY_BOUND.notes);
  const results = key ? await read(db, RESULTS, key, count) : [];
  const turns = firstTurn ? await read(db, TURNS, firstTurn, MEMORY_BOUND.notes) : [];
  // An earlier turn's result is among that turn's notes already.
  const inSession = new Set(turns.map(({ from }) => from));
  return boundNotes([...results.filter(({ from }) => !inSession.has(from)), ...turns]);
}

/** What an ended run leaves for later ones. */
export function memoryOf({ row, run, plan, at }: Snapshot): MemoryRow | undefined {
  const { workflow } = plan.plan;
  const notes = row.firstTurn && !run.private ? sessionNotes(run) : [];
  const result = workflow.longTerm && recallNote(run);
  if (notes.length === 0 && result === undefined) return undefined;
  return {
    run_id: row.id,
    at,
    first_turn: notes.length > 0 ? row.firstTurn : null,
    turn: row.turn,
    session_notes: notes.length > 0 ? JSON.stringify(notes) : undefined,
    ...(result !== undefined && {
      recall_key: recallKey(workflow, run.initiator, run.goal.json),
      recall_notes: JSON.stringify([result]),
    }),
  };
}
