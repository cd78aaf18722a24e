// The runtime's store of signals.
import { type Run, subscriptionsOf } from '../..';

export interface StoredSignal {
  readonly id: string;
  readonly signal: string;
  readonly key: string;
  readonly arrivedAt: number;
}

export class Mailbox {
  /** Oldest first. */
  kept: readonly StoredSignal[] = [];
  private count = 0;

  post(signal: string, key: string, arrivedAt: number): void {
    this.kept = [...this.kept, { id: `signal-${(this.count += 1)}`, signal, key, arrivedAt }];
  }

  /** Offers the run each signal that it subscribes to, until `take` says that it has taken one. */
  deliver(run: Run, take: (stored: StoredSignal, subscription) => boolean): boolean {
    const taken = this.kept.find((stored) => {
      const subscription = subscriptionsOf(run).find(
        ({ signal, key }) => signal === stored.signal && key === stored.key,
      );
      return subscription && take(stored, subscription);
    });
    this.kept = this.kept.filter((stored) => stored !== taken);
    return taken !== undefined;
  }
}
