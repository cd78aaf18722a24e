import {
  boundNotes,
  MEMORY_BOUND,
  memoryKey,
  memorySuppliers,
  recallNote,
  sessionNotes,
} from '@interlock/interpreter';
import type { JsonText } from '@interlock/json';
import type { Namespace } from '@interlock/namespaces';
import type { Workflow } from '@interlock/plan';
import { type HashedKey, recallKey } from '../store/keys';
import type { MemoryStore, SessionTurn, StoredMemory } from '../store/memory-store';
import type { MemoryRow } from '../store/write';
import type { RunSnapshot } from './run-snapshot';

/** What decides which long-term memory a run reads and adds to. */
export interface MemoryOwner {
  readonly namespace: Namespace;
  readonly workflow: Workflow;
  readonly initiator: string;
  readonly goal: JsonText;
}

function recallKeyOf({ namespace, workflow, initiator, goal }: MemoryOwner): HashedKey | undefined {
  const key = memoryKey(workflow, goal);
  if (key === undefined) return undefined;
  const route = { namespace, id: workflow.route };
  return recallKey(route, workflow.longTerm?.shared ? null : initiator, key);
}

/** What a new run starts with, oldest first: recalled results, then its session's earlier notes. */
export async function recall(
  store: MemoryStore,
  owner: MemoryOwner,
  lastTurn?: SessionTurn,
): Promise<readonly StoredMemory[]> {
  const key = recallKeyOf(owner);
  const count = Math.min(owner.workflow.longTerm?.recall ?? 0, MEMORY_BOUND.notes);
  const results = key ? await store.results(key, count) : [];
  const turns = lastTurn ? await store.sessionNotes(lastTurn) : [];
  // An earlier turn's result is among that turn's notes already.
  const inSession = new Set(turns.map(({ from }) => from));
  return boundNotes([...results.filter(({ from }) => !inSession.has(from)), ...turns]);
}

/** What an ended run leaves for later ones. */
export function memoryOf({ row, run, plan, at }: RunSnapshot): MemoryRow | undefined {
  const { workflow } = plan.plan;
  const notes = row.firstTurn && !run.private ? sessionNotes(run) : [];
  const result = workflow.longTerm && recallNote(run);
  if (notes.length === 0 && result === undefined) return undefined;
  const { namespace } = row.route;
  return {
    run_id: row.id,
    at,
    first_turn: notes.length > 0 ? row.firstTurn : null,
    turn: row.turn,
    session_notes: notes.length > 0 ? JSON.stringify(notes) : undefined,
    suppliers: JSON.stringify(memorySuppliers(run)),
    ...(result !== undefined && {
      recall_key: recallKeyOf({
        namespace,
        workflow,
        initiator: run.initiator,
        goal: run.goal.json,
      }),
      recall_notes: JSON.stringify([result]),
    }),
  };
}
