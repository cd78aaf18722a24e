import { deliveryJob } from '../job-queue';
import type { PendingCommit } from '../runs/pending-commit';
import { isSameWait, topicWaitsOf } from '../store/subscriptions';
import type { RunWrite } from '../store/write';

/**
 * Adds the signals that a commit takes and the subscriptions that it changes, with the conditions that
 * order it against a signal that is being stored. For a run that subscribes to nothing, it adds nothing.
 */
export function addSignalRows(write: RunWrite, pending: PendingCommit): void {
  const { run, stored, route, signals: looks } = pending;
  const run_id = run.id;
  for (const [topic, seen] of looks?.seen ?? []) write.topicChecks.push({ run_id, topic, seen });
  for (const { wait, signal } of looks?.taken ?? []) {
    write.topicChecks.push({ run_id, topic: wait.topic, taken: signal.id });
    write.takes.push({ run_id, signal_id: signal.id, broadcast: signal.broadcast });
  }

  const before = topicWaitsOf(route.namespace, stored);
  const after = topicWaitsOf(route.namespace, run);
  const kept = after.map(({ topic }) => topic);
  if (before.some(({ topic }) => !kept.includes(topic))) write.unsubscribed.push({ run_id, kept });
  const relative = stored ? run_id : pending.base.row.parentId;
  for (const wait of after) {
    if (before.some((known) => isSameWait(known, wait))) continue;
    const { topic, openedAt: opened_at, closesAt: closes_at } = wait;
    write.subscribed.push({ run_id, topic, relative, opened_at, closes_at });
    write.topicChecks.push({ run_id, topic });
    // The run has not looked, or has left a signal to an older wait, which may yet end without taking it.
    const mayHaveSignal = relative !== null && looks?.latest.get(topic)?.isEmpty !== true;
    if (mayHaveSignal) write.jobs.push(deliveryJob(topic, run_id));
  }
}
