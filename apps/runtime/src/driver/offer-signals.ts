import { subscriptionsOf } from '@interlock/interpreter';
import type { PendingCommit } from '../runs/pending-commit';
import { type Look, SignalLooks } from '../runs/signal-looks';
import type { SignalStore } from '../store/signal-store';
import { isSameWait, topicWaitsOf } from '../store/subscriptions';

/** No signal is for a run that starts in this commit, because all are older than it is. */
export const mayTakeSignals = ({ origin, run }: PendingCommit): boolean =>
  !origin && subscriptionsOf(run).length > 0;

async function lookAtTopics(
  { run, route }: PendingCommit,
  looks: SignalLooks,
  store: SignalStore,
): Promise<Look[]> {
  const waits = topicWaitsOf(route.namespace, run);
  const unread = waits.filter((wait) => {
    const known = looks.latest.get(wait.topic);
    return !known || !(known.isEmpty || isSameWait(known.wait, wait));
  });
  const found = unread.length > 0 ? await store.look(run.id, unread, looks.offered) : [];
  for (const [index, wait] of unread.entries()) {
    const look = found[index];
    if (!look) throw new Error('a topic was not looked at');
    looks.latest.set(wait.topic, { ...look, wait });
    if (!look.next && !looks.seen.has(wait.topic)) looks.seen.set(wait.topic, look.seen);
  }
  return waits.flatMap(({ topic }) => looks.latest.get(topic) ?? []);
}

/** Offers the run the oldest stored signal that is its to take. Resolves to whether there was one. */
export async function offerNextSignal(
  pending: PendingCommit,
  store: SignalStore,
): Promise<boolean> {
  if (!mayTakeSignals(pending)) return false;
  const looks = (pending.signals ??= new SignalLooks());
  const [oldest] = (await lookAtTopics(pending, looks, store))
    .flatMap(({ wait, next }) => (next ? [{ wait, signal: next }] : []))
    .sort((a, b) => a.signal.seq - b.signal.seq);
  if (!oldest) return false;

  const { topic, signal, key } = oldest.wait;
  const { id, sender, arrivedAt, data } = oldest.signal;
  looks.latest.delete(topic);
  looks.offered.push(id);
  const fields = { id, signal, sender, arrivedAt, key, data };
  const { kind } = pending.apply({ type: 'signal_received', at: pending.at, ...fields });
  if (kind === 'advanced') looks.taken.push(oldest);
  return true;
}
