import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { DriverEvents } from '../driver/driver-events';
import { RunDrivers } from '../driver/run-drivers';
import { RunReader } from '../runs/run-reader';
import type { RunSnapshot } from '../runs/run-snapshot';
import type { RunRow } from '../store/run-row';
import { RunRows } from '../store/run-rows';

const TICK_MS = 20;
/** A run that does not change is polled less and less often, down to once in this time. */
const SLOWEST_MS = 240;

interface Waiter {
  snapshot: RunSnapshot;
  changedAt: number;
  polledAt: number;
  readonly skipRunning: boolean;
  offer(snapshot: RunSnapshot): void;
}

export interface WatchOptions {
  readonly ms: number;
  readonly signal?: AbortSignal;
  /** If another replica drives the run, its new events are not read while its status is `running`. */
  readonly skipRunning?: boolean;
}

/**
 * Lets callers wait for a run to change. A commit on this replica reaches them at once. Commits on
 * other replicas are found by one polled query for all watched runs. Unlike NOTIFY, that cannot be
 * missed, adds nothing to a commit, and works through a connection pooler.
 */
@Injectable()
export class RunWatcher {
  private readonly waiters = new Map<string, Set<Waiter>>();
  private readonly reading = new Set<string>();
  private readonly releases = new Set<() => void>();
  private isPolling = false;
  private isClosed = false;

  constructor(
    @Inject(RunRows) private readonly rows: RunRows,
    @Inject(RunReader) private readonly reader: RunReader,
    @Inject(RunDrivers) private readonly drivers: RunDrivers,
    @Inject(DriverEvents) events: DriverEvents,
  ) {
    events.on('snapshot', (snapshot) => this.publish(snapshot));
  }

  /** Resolves to the first state that is wanted, or to the latest when the time is up or the signal aborts. */
  until(
    known: RunSnapshot,
    isWanted: (snapshot: RunSnapshot) => boolean,
    { ms, signal, skipRunning = false }: WatchOptions,
  ): Promise<RunSnapshot> {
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
        polledAt: now,
        skipRunning,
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
      const local = this.drivers.find(id)?.snapshot;
      if (local) waiter.offer(local);
      if (!this.isPolling) void this.pollWhileWatched();
    });
  }

  private publish(snapshot: RunSnapshot): void {
    for (const waiter of this.waiters.get(snapshot.row.id) ?? []) waiter.offer(snapshot);
  }

  get isOpen(): boolean {
    return !this.isClosed;
  }

  /** Waits up to `ms` for the waiters to finish, then answers each with the latest state that it has. */
  async closeWithin(ms: number): Promise<void> {
    for (let left = ms; left > 0 && this.waiters.size > 0; left -= TICK_MS) await sleep(TICK_MS);
    this.isClosed = true;
    for (const release of this.releases) release();
  }

  private async pollWhileWatched(): Promise<void> {
    this.isPolling = true;
    while (this.waiters.size > 0) {
      await sleep(TICK_MS);
      // While the database is down no run changes, and each waiter still has its own timeout.
      await this.poll().catch(() => sleep(SLOWEST_MS));
    }
    this.isPolling = false;
  }

  private async poll(): Promise<void> {
    const now = performance.now();
    const due = new Map<string, RunSnapshot>();
    for (const [id, group] of this.waiters) {
      if (this.drivers.find(id)?.lease || this.reading.has(id)) continue;
      for (const waiter of group) {
        if (now - waiter.polledAt < Math.min((now - waiter.changedAt) / 8, SLOWEST_MS)) continue;
        waiter.polledAt = now;
        const other = due.get(id)?.row.revision ?? Infinity;
        if (waiter.snapshot.row.revision < other) due.set(id, waiter.snapshot);
      }
    }
    if (due.size === 0) return;
    const seen = Array.from(due, ([id, { row }]) => ({
      row,
      skipRunning: [...(this.waiters.get(id) ?? [])].every(({ skipRunning }) => skipRunning),
    }));
    for (const row of await this.rows.readChanged(seen)) {
      if (!row.erasedAt) void this.loadAndPublish(row, due.get(row.id));
    }
  }

  private async loadAndPublish(row: RunRow, known: RunSnapshot | undefined): Promise<void> {
    const { id } = row;
    this.reading.add(id);
    try {
      this.publish(await this.reader.load(row, known));
    } catch (err) {
      log.warn({ err, run_id: id }, 'a run could not be read for those who wait on it');
      await sleep(1000);
    }
    this.reading.delete(id);
  }
}
