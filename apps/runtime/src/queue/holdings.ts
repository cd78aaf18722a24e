import { getHeapStatistics } from 'node:v8';
import { metrics } from '@interlock/service';

/** A run's data is in memory several times over: as events, as outputs and as requests. */
const BYTE_BUDGET = Math.min(getHeapStatistics().heap_size_limit / 12, 256 * 2 ** 20);

/** The part of the limits that a route may use even when other routes have filled them. */
const RESERVED_SHARE = 1 / 16;

/** One attempt at a job, held by this replica. */
export interface Claim {
  readonly id: string;
  retryCount: number;
  readonly route: string;
  bytes: number;
  /** `performance.now()` before the last statement which showed that the claim still stood. */
  confirmedAt: number;
}

interface Load {
  runs: number;
  bytes: number;
}

/**
 * The jobs that this replica holds, and its room for more. Routes that wait on a slow service can
 * fill the limits but not the reserve beyond them, which only routes with few runs here may use.
 */
export class Holdings {
  readonly claims = new Set<Claim>();
  /** Called whenever a claim is dropped. */
  onRoom = (): void => {};
  private readonly total: Load = { runs: 0, bytes: 0 };
  private readonly routes = new Map<string, Load>();

  constructor(private readonly limit: number) {}

  add(claim: Claim): void {
    this.claims.add(claim);
    this.count(claim.route, 1, claim.bytes);
  }

  resize(claim: Claim, bytes: number): void {
    this.count(claim.route, 0, bytes - claim.bytes);
    claim.bytes = bytes;
  }

  drop(claim: Claim): void {
    if (!this.claims.delete(claim)) return;
    this.count(claim.route, -1, -claim.bytes);
    this.onRoom();
  }

  /** Only the reserve is left. */
  get isFull(): boolean {
    return this.fill(this.total) >= 1;
  }

  hasRoomFor(route: string): boolean {
    if (!this.isFull) return true;
    return this.total.runs < 2 * this.limit && this.fill(this.routes.get(route)) < RESERVED_SHARE;
  }

  /** Whether a run that has been fetched may be read into memory yet. */
  canLoad(route: string): boolean {
    const own = this.routes.get(route)?.bytes ?? 0;
    return this.total.bytes < BYTE_BUDGET || own < BYTE_BUDGET * RESERVED_SHARE;
  }

  /** How many jobs to fetch, and the routes for which there is no room. */
  room(): { jobs: number; fullRoutes: string[] } {
    const fullRoutes = [...this.routes.keys()].filter((route) => !this.hasRoomFor(route));
    const { limit, total } = this;
    const reserve = Math.min(Math.ceil(limit * RESERVED_SHARE), 2 * limit - total.runs);
    return { jobs: this.isFull ? Math.max(reserve, 0) : limit - total.runs, fullRoutes };
  }

  private fill({ runs, bytes }: Load = { runs: 0, bytes: 0 }): number {
    return Math.max(runs / this.limit, bytes / BYTE_BUDGET);
  }

  private count(route: string, runs: number, bytes: number): void {
    const load = this.routes.get(route) ?? { runs: 0, bytes: 0 };
    for (const sum of [load, this.total]) {
      sum.runs += runs;
      sum.bytes += bytes;
    }
    if (load.runs > 0) this.routes.set(route, load);
    else this.routes.delete(route);
    if (runs !== 0) metrics.runsInFlight.set(this.total.runs);
  }
}
