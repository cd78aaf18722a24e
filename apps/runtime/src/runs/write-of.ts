import { randomUUID } from 'node:crypto';
import type { Link } from '@interlock/history';
import { effectsOf, hasEnded, type Run } from '@interlock/interpreter';
import { callbackOf } from '../queue/callbacks';
import { CALLBACK_QUEUE, RUN_QUEUE, type RunJob, TIMER_QUEUE } from '../queue/queues';
import { bytea } from '../store/database';
import { changedDeciders } from '../store/deciders';
import { type EventRow, Write } from '../store/write';
import { agendaOf, unclaimed } from './agenda';
import type { Draft } from './draft';
import { memoryOf } from './memory';
import type { Snapshot } from './snapshot';

export const eventRow = (run_id: string, link: Link): EventRow => ({
  run_id,
  seq: link.seq,
  facts: link.facts,
  payload: link.payload,
  salt: link.salt,
  digest: link.digest && bytea(link.digest),
  changes: link.changes,
  hash: bytea(link.hash),
});

/** Everything that follows from a draft, so that it is all stored or none of it is. */
export function writeOf(draft: Draft, next: Snapshot, sendsCallbacks: boolean): Write {
  const write = new Write(next.row.id);
  addRun(write, draft, next, sendsCallbacks);
  for (const child of draft.children) {
    const custody = unclaimed(agendaOf(child.run), child.at);
    addRun(write, child, child.snapshot(custody), sendsCallbacks);
  }
  return write;
}

function addRun(write: Write, draft: Draft, next: Snapshot, sendsCallbacks: boolean): void {
  const { row, run } = next;
  const { stored, route } = draft;
  const run_id = row.id;
  addRow(write, draft, next);
  for (const link of draft.links) write.events.push(eventRow(run_id, link));
  if (row.job !== null && row.job !== draft.base.row.job) {
    write.jobs.push({
      run_id,
      id: row.job,
      name: row.wakeAt === null ? RUN_QUEUE : TIMER_QUEUE,
      data: { kind: 'drive', run: run_id, bytes: next.bytes } satisfies RunJob,
      group_id: route,
      claimed: row.attempt !== null,
      wake_at: row.wakeAt ?? undefined,
    });
  }
  for (const data of messagesOf(draft)) {
    write.jobs.push({ run_id, id: randomUUID(), name: RUN_QUEUE, data });
  }
  const callback = sendsCallbacks && callbackOf(stored, next);
  if (callback) write.jobs.push({ run_id, id: randomUUID(), name: CALLBACK_QUEUE, data: callback });
  write.deciders.push(...changedDeciders(route, stored, run));
  const memory = endsNow(draft) && memoryOf(next);
  if (memory) write.memories.push(memory);
  draft.birth?.memories.forEach(({ from }, index) => {
    write.recollections.push({ source: from, run_id, seq: index + 2 });
  });
}

function addRow(
  write: Write,
  { base, birth, route, yields }: Draft,
  { row, run, at }: Snapshot,
): void {
  const state = {
    id: row.id,
    status: run.status,
    state: run.stateName,
    reason: run.status === 'waiting' ? (run.decision?.reason ?? null) : null,
    revision: row.revision,
    head: bytea(row.head),
    job: row.job,
    attempt: row.attempt,
    wake_at: row.wakeAt,
    at,
    ended: hasEnded(run),
  };
  if (!birth) {
    const { revision: was_revision, job: was_job, attempt: was_attempt } = base.row;
    const seen = { strikes: row.strikes, yields, was_revision, was_job, was_attempt };
    write.updates.push(Object.assign(state, seen));
    return;
  }
  write.inserts.push({
    route_id: route,
    ...state,
    route_version: base.plan.plan.workflow.version,
    plan_digest: row.planDigest,
    initiator: run.initiator,
    parent_id: row.parentId,
    start_key: birth.startKey,
    session_id: birth.started.session,
    session_key: birth.session?.key,
    first_turn: row.firstTurn,
    turn: row.turn,
    trace: row.trace,
  });
}

/** A resumed run can fail again within the commit that resumes it. */
const endsNow = ({ run, links }: Draft): boolean => hasEnded(run) && links.length > 0;

const childrenToCancel = (run: Run): string[] =>
  effectsOf(run).flatMap((effect) =>
    effect.kind === 'cancel_child' && effect.call.child ? [effect.call.child] : [],
  );

function messagesOf(draft: Draft): RunJob[] {
  const { run, stored, base } = draft;
  const messages = [...draft.messages];
  if (base.row.parentId && endsNow(draft)) {
    messages.push({ kind: 'child_ended', run: base.row.parentId, child: run.id });
  }
  if (stored?.parked && !run.parked) {
    // Messages to a run that was crashing its workers may have been dropped.
    for (const { child } of run.calls) {
      if (child) messages.push({ kind: 'child_ended', run: run.id, child });
    }
  }
  if (run.children.size > 0) {
    const told = new Set(stored && childrenToCancel(stored));
    for (const child of childrenToCancel(run)) {
      if (!told.has(child)) messages.push({ kind: 'cancel', run: child });
    }
  }
  return messages;
}
