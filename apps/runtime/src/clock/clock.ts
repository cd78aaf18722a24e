/**
 * The time that runs see: event times, deadlines, backoffs, session expiry and retention.
 *
 * Leases, heartbeats, polling and the timeouts of calls measure real time with `performance.now()`
 * and Node's timers instead, so they are not affected when a test moves this clock forward.
 */
export abstract class Clock {
  /** Milliseconds since the epoch. */
  abstract now(): number;

  /** Calls `ring` once, at the time `at`, which may be up to 24 days away. Returns a function that cancels it. */
  abstract setAlarm(at: number, ring: () => void): () => void;
}

export class SystemClock extends Clock {
  now(): number {
    return Date.now();
  }

  setAlarm(at: number, ring: () => void): () => void {
    const timer = setTimeout(ring, Math.max(at - Date.now(), 0));
    return () => clearTimeout(timer);
  }
}
