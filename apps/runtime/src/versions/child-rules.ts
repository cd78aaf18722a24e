import { type RouteRef, toKey } from '@interlock/namespaces';
import { ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { isInTime } from '../clock/is-in-time';
import type { StoredPlan } from '../store/plan-store';
import { ActiveVersions } from './active-versions';

/** How long a child's start waits for the catalogue, and how long it is then not waited for. */
const PATIENCE_MS = 1000;
const OUTAGE_MS = 5000;

/**
 * A child runs the version that its parent pins, but is also held to the `unique` of the versions that
 * take its route's starts. A run must go on while the catalogue is away, so the last answer then stands.
 */
@Injectable()
export class ChildRules {
  private readonly known = new Map<string, readonly StoredPlan[]>();
  private awayUntil = 0;

  constructor(@Inject(ActiveVersions) private readonly active: ActiveVersions) {}

  async startable(route: RouteRef): Promise<readonly StoredPlan[]> {
    const key = toKey(route);
    if (performance.now() >= this.awayUntil) {
      const read = this.active.takingStarts(route).then((plans) => void this.known.set(key, plans));
      const isAnswered = await isInTime(read, PATIENCE_MS).catch((error: unknown) => {
        if (error instanceof ServiceError) return false;
        throw error;
      });
      if (!isAnswered) this.awayUntil = performance.now() + OUTAGE_MS;
    }
    return this.known.get(key) ?? [];
  }
}
