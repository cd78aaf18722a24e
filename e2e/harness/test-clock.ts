import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';

const STEP_MS = 100;
const DEADLOCK = '40P01';

/**
 * pg-boss reads the time through `job_now()`, so that moves too. Active jobs move with it, under one
 * lock, so their heartbeats are no older after the jump than before it.
 */
const moveJobQueue = (aheadMs: number, jumpMs: number) => `
  LOCK TABLE runtime_jobs.job;
  UPDATE runtime_jobs.job
  SET heartbeat_on = heartbeat_on + ${jumpMs} * interval '1ms',
    started_on = started_on + ${jumpMs} * interval '1ms'
  WHERE state = 'active';
  CREATE OR REPLACE FUNCTION runtime_jobs.job_now() RETURNS timestamptz LANGUAGE sql STABLE
  AS $$ SELECT now() + ${aheadMs} * interval '1ms' $$`;

/** The time of a stack's runs. It goes on at the speed of real time, and a test can move it forward. */
export class TestClock {
  readonly #file: string;
  #aheadMs = 0;

  constructor(
    dir: string,
    private readonly query: (sql: string) => Promise<unknown>,
  ) {
    this.#file = join(dir, 'clock');
    this.#write();
  }

  /** Makes a runtime use this clock, when it is in that process's `NODE_OPTIONS`. */
  get nodeOption(): string {
    const url = new URL('runtime-clock.js', import.meta.url);
    url.searchParams.set('file', this.#file);
    return `--import=${url}`;
  }

  now(): number {
    return Date.now() + this.#aheadMs;
  }

  /** Jumps forward, for all runtimes: running, frozen, stopped or added later. Await each call. */
  async advance(ms: number): Promise<void> {
    if (!(ms >= 0)) throw new RangeError('The clock only moves forward.');
    this.#aheadMs += ms;
    // The runtimes go first. Otherwise one could fetch a timer that is not yet due by its own clock.
    this.#write();
    await pRetry(() => this.query(moveJobQueue(this.#aheadMs, ms)), {
      minTimeout: 10,
      shouldRetry: ({ error }) => (error as NodeJS.ErrnoException).code === DEADLOCK,
    });
  }

  /** Moves forward in small jumps, so that each retry on the way happens, until `isDone` says to stop. */
  async fastForward(isDone: () => boolean): Promise<void> {
    const deadline = performance.now() + 60_000;
    while (!isDone()) {
      if (performance.now() > deadline) throw new Error(`Gave up waiting for ${isDone}`);
      await this.advance(STEP_MS);
      await sleep(5);
    }
  }

  #write(): void {
    writeFileSync(`${this.#file}.new`, String(this.#aheadMs));
    renameSync(`${this.#file}.new`, this.#file);
  }
}
