/** A limit on how many calls to one service, one model or the scripts are under way. First come, first served. */
export class Lane {
  private readonly queue = new Set<() => void>();

  constructor(private free: number) {}

  get waiting(): number {
    return this.queue.size;
  }

  tryEnter(): boolean {
    if (this.free === 0) return false;
    this.free -= 1;
    return true;
  }

  /** Resolves to `false`, holding nothing, when the signal aborts first. */
  enter(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return Promise.resolve(false);
    if (this.tryEnter()) return Promise.resolve(true);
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

  /** The place goes straight to the longest waiter, so that `tryEnter` cannot jump the queue. */
  leave(): void {
    const [admit] = this.queue;
    if (admit) {
      this.queue.delete(admit);
      admit();
    } else this.free += 1;
  }
}
