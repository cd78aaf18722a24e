import { getHeapStatistics } from 'node:v8';
import { metrics, SETTINGS } from '@interlock/service';
import type { Settings } from '@interlock/settings';
import { Inject, Injectable } from '@nestjs/common';
import type { Lease } from './lease';

/** A run's data is in memory several times over: as events, as outputs and as requests. */
const BYTE_BUDGET = Math.min(getHeapStatistics().heap_size_limit / 12, 256 * 2 ** 20);

/** The part of the limits that a route may use even when other routes have filled them. */
const RESERVED_SHARE = 1 / 16;

interface LeaseUsage {
  runs: number;
  bytes: number;
}

/**
 * The leases that this replica holds, and its room for more. Routes that wait on a slow service can
 * fill the limits, but not the reserve beyond them, which only routes with few runs here may use.
 */
@Injectable()
export class Leases {
  readonly held = new Set<Lease>();
  /** Called whenever a lease is dropped. */
  onRoom = (): void => {};
  private readonly limit: number;
  private readonly discarded: Lease[] = [];
  private readonly total: LeaseUsage = { runs: 0, bytes: 0 };
  private readonly routes = new Map<string, LeaseUsage>();

  constructor(@Inject(SETTINGS) { runtime }: Pick<Settings, 'runtime'>) {
    this.limit = runtime.concurrency;
  }

  add(lease: Lease): void {
    this.held.add(lease);
    this.count(lease.routeKey, 1, lease.bytes);
  }

  resize(lease: Lease, bytes: number): void {
    this.count(lease.routeKey, 0, bytes - lease.bytes);
    lease.bytes = bytes;
  }

  drop(lease: Lease): void {
    if (!this.held.delete(lease)) return;
    this.count(lease.routeKey, -1, -lease.bytes);
    this.onRoom();
  }

  /** Marks for deletion a job that its run no longer has. It stays if it has gone on to another attempt. */
  discard(lease: Lease): void {
    this.discarded.push(lease);
  }

  takeDiscarded(): Lease[] {
    return this.discarded.splice(0);
  }

  /** Only the reserve is left. */
  get isFull(): boolean {
    return this.usedShare(this.total) >= 1;
  }

  hasRoomFor(routeKey: string): boolean {
    if (!this.isFull) return true;
    return (
      this.total.runs < 2 * this.limit && this.usedShare(this.routes.get(routeKey)) < RESERVED_SHARE
    );
  }

  /** Whether a run that has been fetched may be read into memory yet. */
  canLoad(routeKey: string): boolean {
    const own = this.routes.get(routeKey)?.bytes ?? 0;
    return this.total.bytes < BYTE_BUDGET || own < BYTE_BUDGET * RESERVED_SHARE;
  }

  /** How many jobs to fetch, and the keys of the routes for which there is no room. */
  room(): { jobs: number; fullRoutes: string[] } {
    const fullRoutes = [...this.routes.keys()].filter((routeKey) => !this.hasRoomFor(routeKey));
    const { limit, total } = this;
    const reserve = Math.min(Math.ceil(limit * RESERVED_SHARE), 2 * limit - total.runs);
    return { jobs: this.isFull ? Math.max(reserve, 0) : limit - total.runs, fullRoutes };
  }

  private usedShare({ runs, bytes }: LeaseUsage = { runs: 0, bytes: 0 }): number {
    return Math.max(runs / this.limit, bytes / BYTE_BUDGET);
  }

  private count(routeKey: string, runs: number, bytes: number): void {
    const load = this.routes.get(routeKey) ?? { runs: 0, bytes: 0 };
    for (const sum of [load, this.total]) {
      sum.runs += runs;
      sum.bytes += bytes;
    }
    if (load.runs > 0) this.routes.set(routeKey, load);
    else this.routes.delete(routeKey);
    if (runs !== 0) metrics.runsInFlight.set(this.total.runs);
  }
}
