import type { HashedKey } from '../store/keys';
import type { StoredSignal, TopicLook } from '../store/signal-store';
import type { TopicWait } from '../store/subscriptions';

export interface Look extends TopicLook {
  readonly wait: TopicWait;
}

/** What one pending commit has learned of stored signals. It is stored only if that is still true. */
export class SignalLooks {
  /** The latest look at each topic. One that led to a signal is dropped, as newer signals cannot outdate it. */
  readonly latest = new Map<HashedKey, Look>();
  /** The `seen` of each topic's first look that found nothing to take. */
  readonly seen = new Map<HashedKey, number>();
  readonly taken: { readonly wait: TopicWait; readonly signal: StoredSignal }[] = [];
  /** The ids of the signals that were offered to the run, taken or not. */
  readonly offered: string[] = [];
}
