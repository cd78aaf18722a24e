const WIDTH = 64;

/** How much of the width a run takes, by how many workers have died with it and no progress. */
const WEIGHTS = [0, 1, 8, WIDTH];

/** A run that has lost a worker even while it was the only suspect there is parked. */
export const PARK_AT = WEIGHTS.length;

/**
 * Finds the run that kills its worker. Every run on a dead replica is a suspect, and is cleared
 * when one of its calls ends. Each further death lets fewer suspects run together, until one is alone.
 */
export class Quarantine {
  private free = WIDTH;
  private readonly queue: { weight: number; admit(): void }[] = [];

  /** Resolves to the function by which the run leaves. */
  async enter(strikes: number): Promise<() => void> {
    const weight = WEIGHTS[strikes] ?? WIDTH;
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
