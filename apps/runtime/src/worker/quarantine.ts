const CAPACITY = 64;

/** How much of the capacity a run takes, by its strikes: how many replicas died while it made no progress. */
const WEIGHTS = [0, 1, 8, CAPACITY];

/** With this many strikes a run is parked, because a replica died while it was the only suspect there. */
export const PARK_AT = WEIGHTS.length;

/**
 * Finds the run that crashes its replica. Every run on a dead replica is a suspect, and is cleared
 * when one of its calls ends. Each further death lets fewer suspects run together, until one is alone.
 */
export class Quarantine {
  private free = CAPACITY;
  private readonly queue: { weight: number; admit(): void }[] = [];

  /** Waits until the run may go on. Resolves to a function that frees its place. */
  async enter(strikes: number): Promise<() => void> {
    const weight = WEIGHTS[strikes] ?? CAPACITY;
    if (weight > 0) {
      await new Promise<void>((admit) => {
        this.queue.push({ weight, admit });
        this.admit();
      });
    }
    return () => {
      this.free += weight;
      this.admit();
    };
  }

  private admit(): void {
    for (let [next] = this.queue; next && next.weight <= this.free; [next] = this.queue) {
      this.queue.shift();
      this.free -= next.weight;
      next.admit();
    }
  }
}
