import { randomUUID } from 'node:crypto';
import { businessKeys, hasEnded } from '@interlock/interpreter';
import { toKey } from '@interlock/namespaces';
import { CALLBACK_QUEUE, CONTINUED, type DriveJob, RUN_QUEUE, TIMER_QUEUE } from '../job-queue';
import { memoryOf } from '../runs/memories';
import { nextWorkOf, unleasedJob } from '../runs/next-work';
import type { PendingCommit } from '../runs/pending-commit';
import type { RunSnapshot } from '../runs/run-snapshot';
import { changedDeciders } from '../store/deciders';
import { type FilingColumns, filingOf, keyColumns, reasonOf } from '../store/filing';
import { bytea, uniqueKey } from '../store/keys';
import { eventRow, RunWrite } from '../store/write';
import { callbackOf } from './callback-body';
import { messagesOf } from './run-messages';
import { addSignalRows } from './signal-rows';
import { uniqueValuesOf } from './unique-values';

/** Every row that follows from a commit. They are all stored, or none is. */
export function buildWrite(
  pending: PendingCommit,
  next: RunSnapshot,
  sendsCallbacks: boolean,
): RunWrite {
  const write = new RunWrite(next.row.id);
  addRun(write, pending, next, sendsCallbacks);
  for (const child of pending.children) {
    const assignment = unleasedJob(nextWorkOf(child.run), child.at);
    addRun(write, child, child.snapshot(assignment), sendsCallbacks);
  }
  return write;
}

function addRun(
  write: RunWrite,
  pending: PendingCommit,
  next: RunSnapshot,
  sendsCallbacks: boolean,
): void {
  const { row, run } = next;
  const { stored, route } = pending;
  const run_id = row.id;
  const { group, columns } = filingOf(route, next.plan.plan.workflow.version, run);
  addRow(write, pending, next, columns);
  write.groups.push(group);
  addUniqueKeys(write, pending);
  if (pending.batchId) write.batchItems.push({ run_id, batch_id: pending.batchId });
  for (const link of pending.links) write.events.push(eventRow(run_id, link));
  if (row.job !== null && row.job !== pending.base.row.job) {
    write.jobs.push({
      run_id,
      id: row.job,
      queue: row.wakeAt === null ? RUN_QUEUE : TIMER_QUEUE,
      data: { kind: 'drive', run: run_id, bytes: next.bytes } satisfies DriveJob,
      route_key: toKey(route),
      priority: stored && CONTINUED,
      leased: row.attempt !== null,
      due_at: row.wakeAt ?? undefined,
    });
  }
  for (const data of messagesOf(pending)) {
    write.jobs.push({ run_id, id: randomUUID(), queue: RUN_QUEUE, priority: CONTINUED, data });
  }
  const callback = sendsCallbacks && callbackOf(stored, next);
  if (callback)
    write.jobs.push({ run_id, id: randomUUID(), queue: CALLBACK_QUEUE, data: callback });
  addSignalRows(write, pending);
  if (run.waitIds > 0) {
    const { version } = pending.base.plan.plan.workflow;
    const before = stored && { run: stored, columns: filingOf(route, version, stored).columns };
    write.deciders.push(...changedDeciders(route, before, { run, columns }));
  }
  const memory = pending.endsRun && memoryOf(next);
  if (memory) write.memories.push(memory);
  // A new run's first event is `started`, and one `remembered` follows for each memory.
  pending.origin?.memories.forEach(({ from }, index) => {
    write.recollections.push({ source: from, run_id, seq: index + 2 });
  });
}

/** A run that is upgraded exists already, so it holds its key even if another run does too. */
function addUniqueKeys(write: RunWrite, pending: PendingCommit): void {
  const { base, plan, origin, route, run } = pending;
  if (!origin && plan === base.plan) return;
  for (const value of new Set(uniqueValuesOf(pending).map((each) => each.value))) {
    write.uniqueKeys.push({ key: uniqueKey(route, value), run_id: run.id, checked: !!origin });
  }
}

function addRow(
  write: RunWrite,
  { base, origin, route, isByLeaseHolder: yields }: PendingCommit,
  { row, plan, run, at }: RunSnapshot,
  filing: FilingColumns,
): void {
  const { workflow } = plan.plan;
  const mayChangeKeys =
    origin !== undefined || plan !== base.plan || run.secrets !== base.run.secrets;
  const state = {
    id: row.id,
    status: run.status,
    state: run.stateName,
    reason: reasonOf(run),
    revision: row.revision,
    head: bytea(row.head),
    job: row.job,
    attempt: row.attempt,
    wake_at: row.wakeAt,
    at,
    ended: hasEnded(run),
    ...filing,
  };
  if (mayChangeKeys) {
    const version = { plan_digest: row.planDigest, route_version: workflow.version };
    Object.assign(state, version, keyColumns(businessKeys(workflow, run)));
  }
  if (!origin) {
    const { revision: was_revision, job: was_job, attempt: was_attempt } = base.row;
    const seen = { strikes: row.strikes, yields, was_revision, was_job, was_attempt };
    write.updates.push(Object.assign(state, seen));
    return;
  }
  write.inserts.push({
    route_id: toKey(route),
    ...state,
    route_version: workflow.version,
    plan_digest: row.planDigest,
    initiator: run.private ? undefined : run.initiator,
    private_initiator: run.private ? run.initiator : undefined,
    initiator_name: origin.started.name,
    parent_id: row.parentId,
    start_key: origin.startKey,
    overlap_key: origin.overlapKey,
    session_id: origin.started.session,
    session_key: origin.session?.key,
    first_turn: row.firstTurn,
    turn: row.turn,
    trace: row.trace,
  });
}
