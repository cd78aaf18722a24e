import { SETTINGS } from '@interlock/service';
import type { Settings } from '@interlock/settings';
import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../clock/clock';
import { SignalStore, type SignalUsage } from '../store/signal-store';

export const MOST_BYTES = 2 ** 30;
const RECOUNT_MS = 1000;

interface Estimate extends SignalUsage {
  readonly countedAt: number;
  /** It includes sends since the count, which runs may have taken already. */
  hasGrown: boolean;
}

/**
 * Bounds the unclaimed signals of each name. It works from the last count in the database and this
 * replica's sends since, because an exact counter would make all sends and takes of a name wait in turn.
 */
@Injectable()
export class SignalRoom {
  private readonly estimates = new Map<string, Estimate>();
  private readonly counting = new Map<string, Promise<Estimate>>();

  constructor(
    @Inject(Clock) private readonly clock: Clock,
    @Inject(SignalStore) private readonly store: SignalStore,
    @Inject(SETTINGS) private readonly settings: Pick<Settings, 'limits'>,
  ) {}

  get mostSignals(): number {
    return this.settings.limits.unclaimed_signals;
  }

  /** Resolves to whether there is room for one more signal, and counts it if so. */
  async reserve(name: string, bytes: number): Promise<boolean> {
    const fits = (usage: SignalUsage): boolean =>
      usage.signals < this.mostSignals && usage.bytes + bytes <= MOST_BYTES;
    let estimate = this.estimates.get(name);
    const isOld = performance.now() - (estimate?.countedAt ?? 0) > RECOUNT_MS;
    if (!estimate || isOld || (estimate.hasGrown && !fits(estimate))) {
      estimate = await this.count(name);
    }
    if (!fits(estimate)) return false;
    estimate.signals += 1;
    estimate.bytes += bytes;
    estimate.hasGrown = true;
    return true;
  }

  private count(name: string): Promise<Estimate> {
    const read = async (): Promise<Estimate> => {
      const usage = await this.store.readUsage(name, this.clock.now());
      const estimate = { ...usage, countedAt: performance.now(), hasGrown: false };
      this.estimates.set(name, estimate);
      return estimate;
    };
    const counting = this.counting.get(name) ?? read().finally(() => this.counting.delete(name));
    this.counting.set(name, counting);
    return counting;
  }
}
