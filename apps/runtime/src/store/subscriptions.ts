import { isOverBy, type Run, subscriptionsOf } from '@interlock/interpreter';
import type { Namespace } from '@interlock/namespaces';
import { type HashedKey, topicKey } from './keys';

/** A run's place among the waits for one topic, which is a signal's name with one key. */
export interface TopicWait {
  readonly topic: HashedKey;
  readonly signal: string;
  readonly key: string;
  /** Absent for an interrupt that has outlasted its wait. It keeps the place that it had. */
  readonly openedAt?: number;
  /** When the wait runs out. A later signal is left for other waits, even before the timer has fired. */
  readonly closesAt?: number;
}

const NONE: readonly TopicWait[] = [];

function closingTimeOf(run: Run): number | undefined {
  if (!run.wait) return undefined;
  const times = run.wait.timers.map(({ at }) => at).concat(run.deadline ?? []);
  return times.sort((a, b) => a - b).find((at) => isOverBy(run, at));
}

/** One for each topic that the run can take a signal of now. */
export function topicWaitsOf(namespace: Namespace, run: Run | undefined): readonly TopicWait[] {
  const subscriptions = run && subscriptionsOf(run);
  if (!run || !subscriptions?.length) return NONE;
  const times = { openedAt: run.wait?.openedAt, closesAt: closingTimeOf(run) };
  const waits = new Map<HashedKey, TopicWait>();
  for (const { signal, key } of subscriptions) {
    const topic = topicKey(namespace, signal, key);
    waits.set(topic, { topic, signal, key, ...times });
  }
  return [...waits.values()];
}

export const isSameWait = (a: TopicWait, b: TopicWait): boolean =>
  a.topic === b.topic && a.openedAt === b.openedAt && a.closesAt === b.closesAt;
