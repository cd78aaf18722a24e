import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '@interlock/service';
import type { Database } from '../store/database';
import { readChanged, readPositions, type RunRow } from '../store/run-row';
import type { Driver } from './driver';
import type { RunReader } from './run-reader';
import type { Snapshot } from './snapshot';

const TICK_MS = 20;
/** A quiet run is looked at less and less often, down to this. */
const SLOWEST_MS = 240;
const HELD_MS = 400;

interface Waiter {
  snapshot: Snapshot;
  changedAt: number;
  lookedAt: number;
  readonly restOnly: boolean;
  offer(snapshot: Snapshot): void;
}

export interface Patience {
  readonly ms: number;
  readonly signal?: AbortSignal;
  /** The steps of a run that another replica drives are not read until it rests. */
  readonly restOnly?: boolean;
}

/**
 * Tells waiters and holders when a run changes. A commit made here reaches them at once. Commits
 * made elsewhere are found by one query for all the runs of interest: unlike a notification, that
 * cannot be missed, costs a commit nothing, and works through a connection pooler.
 */
export class Lookout {
  private readonly waiters = new Map<string, Set<Waiter>>();
  private readonly reading = new Set<string>();
  private readonly releases = new Set<() => void>();
  private isLooking = false;
  private isLookingAtHeld = false;
  private isClosed = false;

  constructor(
    private readonly db: Database,
    private readonly reader: RunReader,
    private readonly drivers: ReadonlyMap<string, Driver>,
  ) {
    setInterval(() => void this.lookAtHeld(), HELD_MS).unref();
  }

  /** Resolves to the first state that is wanted, or to the latest when patience runs out. */
  until(
    known: Snapshot,
    isWanted: (snapshot: Snapshot) => boolean,
    { ms, signal, restOnly = false }: Patience,
  ): Promise<Snapshot> {
    if (isWanted(known) || ms <= 0 || this.isClosed || signal?.aborted) {
      return Promise.resolve(known);
    }
    const { id } = known.row;
    return new Promise((resolve) => {
      const group = this.waiters.get(id) ?? new Set<Waiter>();
      const now = performance.now();
      const waiter: Waiter = {
        snapshot: known,
        changedAt: now,
        lookedAt: now,
        restOnly,
        offer(snapshot) {
          if (snapshot.row.revision <= waiter.snapshot.row.revision) return;
          waiter.snapshot = snapshot;
          waiter.changedAt = performance.now();
          if (isWanted(snapshot)) release();
        },
      };
      const release = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', release);
        this.releases.delete(release);
        group.delete(waiter);
        if (group.size === 0) this.waiters.delete(id);
        resolve(waiter.snapshot);
      };
      const timer = setTimeout(release, ms);
      signal?.addEventListener('abort', release);
      this.releases.add(release);
      this.waiters.set(id, group.add(waiter));
      const local = this.drivers.get(id)?.snapshot;
      if (local) waiter.offer(local);
      if (!this.isLooking) void this.keepLooking();
    });
  }

  publish(snapshot: Snapshot): void {
    for (const waiter of this.waiters.get(snapshot.row.id) ?? []) waiter.offer(snapshot);
  }

  get isOpen(): boolean {
    return !this.isClosed;
  }

  /** Gives the waiters a last while, then answers each with what it knows. */
  async closeWithin(ms: number): Promise<void> {
    for (let left = ms; left > 0 && this.waiters.size > 0; left -= TICK_MS) await sleep(TICK_MS);
    this.isClosed = true;
    for (const release of this.releases) release();
  }

  private async keepLooking(): Promise<void> {
    this.isLooking = true;
    while (this.waiters.size > 0) {
      await sleep(TICK_MS);
      // While the store is down nothing changes, and the waiters' own time still runs.
      await this.lookAtAwaited().catch(() => sleep(SLOWEST_MS));
    }
    this.isLooking = false;
  }

  private async lookAtAwaited(): Promise<void> {
    const now = performance.now();
    const due = new Map<string, Snapshot>();
    for (const [id, group] of this.waiters) {
      if (this.drivers.get(id)?.claim || this.reading.has(id)) continue;
      for (const waiter of group) {
        if (now - waiter.lookedAt < Math.min((now - waiter.changedAt) / 8, SLOWEST_MS)) continue;
        waiter.lookedAt = now;
        const other = due.get(id)?.row.revision ?? Infinity;
        if (waiter.snapshot.row.revision < other) due.set(id, waiter.snapshot);
      }
    }
    if (due.size === 0) return;
    const seen = Array.from(due, ([id, { row }]) => ({
      id,
      revision: row.revision,
      restOnly: [...(this.waiters.get(id) ?? [])].every(({ restOnly }) => restOnly),
    }));
    for (const row of await readChanged(this.db, seen)) {
      if (!row.erasedAt) void this.catchUp(row, due.get(row.id));
    }
  }

  private async catchUp(row: RunRow, known: Snapshot | undefined): Promise<void> {
    const { id } = row;
    this.reading.add(id);
    try {
      this.publish(await this.reader.fold(row, known));
    } catch (err) {
      log.warn({ err, run_id: id }, 'a run could not be read for those who wait on it');
      await sleep(1000);
    }
    this.reading.delete(id);
  }

  /** A cancel or a move may come through another replica in the middle of a long call. */
  private async lookAtHeld(): Promise<void> {
    const quietSince = Date.now() - HELD_MS;
    const ids: string[] = [];
    for (const [id, { claim, snapshot }] of this.drivers) {
      if (claim && snapshot && snapshot.at < quietSince) ids.push(id);
    }
    if (ids.length === 0 || this.isLookingAtHeld) return;
    this.isLookingAtHeld = true;
    const positions = await readPositions(this.db, ids).catch(() => []);
    this.isLookingAtHeld = false;
    for (const position of positions) this.drivers.get(position.id)?.compare(position);
  }
}
