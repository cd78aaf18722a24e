import type { TimelineEntry } from '@interlock/api';

export interface CallAttempt {
  readonly start: TimelineEntry;
  end?: TimelineEntry;
}

/** A call with all its attempts, or an event that has none, such as a move. */
export interface TimelineItem {
  readonly entry: TimelineEntry;
  readonly attempts: CallAttempt[];
  /** Its place, from 1, in a fan-out. */
  readonly item?: number;
}

const STARTS = ['call_sent', 'child_started'];
const ENDS = ['call_ended', 'child_ended'];

/** Pairs each call's start with its end, and puts its retries under its first attempt. */
export function groupAttempts(entries: readonly TimelineEntry[]): TimelineItem[] {
  const items: TimelineItem[] = [];
  const open = new Map<number | undefined, CallAttempt>();
  const latest = new Map<string, TimelineItem>();

  const repeated = new Set(entries.filter(({ index }) => index).map(({ step }) => step));

  for (const entry of entries) {
    const started = ENDS.includes(entry.type) && open.get(entry.call);
    if (started) {
      started.end = entry;
      open.delete(entry.call);
    } else if (STARTS.includes(entry.type)) {
      const key = JSON.stringify([entry.step, entry.purpose, entry.index, entry.kind]);
      const attempt = { start: entry };
      open.set(entry.call, attempt);
      const retried = (entry.attempt ?? 1) > 1 && latest.get(key);
      if (retried) retried.attempts.push(attempt);
      else {
        const item = repeated.has(entry.step) ? (entry.index ?? 0) + 1 : undefined;
        const timelineItem = { entry, attempts: [attempt], item };
        latest.set(key, timelineItem);
        items.push(timelineItem);
      }
    } else items.push({ entry, attempts: [] });
  }
  return items;
}
