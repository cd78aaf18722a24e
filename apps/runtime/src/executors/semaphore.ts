/**
 * Limits how many calls to one service, one model or the scripts are in progress. Waiters are
 * served in order.
 */
export class Semaphore {
  private readonly queue = new Set<() => void>();

  constructor(private free: number) {}

  get waiting(): number {
    return this.queue.size;
  }

  tryAcquire(): boolean {
    if (this.free === 0) return false;
    this.free -= 1;
    return true;
  }

  /** Resolves to `false`, holding nothing, when the signal aborts first. */
  acquire(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return Promise.resolve(false);
    if (this.tryAcquire()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const admit = (): void => {
        signal.removeEventListener('abort', giveUp);
        resolve(true);
      };
      const giveUp = (): void => {
        this.queue.delete(admit);
        resolve(false);
      };
      this.queue.add(admit);
      signal.addEventListener('abort', giveUp, { once: true });
    });
  }

  /**
   * The permit goes directly to the first waiter, so that `tryAcquire` cannot overtake the queue.
   */
  release(): void {
    const [admit] = this.queue;
    if (admit) {
      this.queue.delete(admit);
      admit();
    } else this.free += 1;
  }
}
