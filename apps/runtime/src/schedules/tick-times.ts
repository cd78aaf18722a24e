// A cron is read over local time as if that were UTC, and the zone is applied here. Given a zone, the
// parser's answer near a change of the clocks depends on where it starts, and in some zones it throws.
import type { ScheduleState } from '../store/schedule-store';
import type { Schedule } from './schedule-definitions';

const DAY_MS = 86_400_000;
/** No zone's clocks change by as much as this. */
const CLOCK_CHANGE_MS = 3 * 3_600_000;

export interface CronReader {
  nextOccurrence(cron: string, after: number): number;
}

/** The time after which a schedule's ticks have not been dealt with. */
export const handledUntil = ({ since }: Schedule, state: ScheduleState): number =>
  Math.max(state.handledUntil, since?.getTime() ?? 0);

const formats = new Map<string, Intl.DateTimeFormat>();

/** How far the zone's local time is ahead of UTC at an instant, in milliseconds. */
function offsetAt(timeZone: string, instant: number): number {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(timeZone, format);
  const offset = /GMT([+-]\d\d:\d\d)/.exec(format.format(instant))?.[1] ?? 'Z';
  return -Date.parse(`1970-01-01T00:00${offset}`);
}

/**
 * The first tick after a time. A local time that the clocks skip ticks as much later as they jumped.
 * One that they repeat ticks the first time, and the second time too only if the cron's hour is `*`.
 */
export function nextTick(
  reader: CronReader,
  { cron, zone }: Pick<Schedule, 'cron' | 'zone'>,
  after: number,
): number {
  const ticksEveryHour = cron.trim().split(/\s+/)[1] === '*';
  const nearby = [after - CLOCK_CHANGE_MS, after + CLOCK_CHANGE_MS];
  let local = after + Math.min(...nearby.map((instant) => offsetAt(zone, instant)));
  let first = Infinity;
  for (;;) {
    local = reader.nextOccurrence(cron, local);
    const before = offsetAt(zone, local - DAY_MS);
    const later = offsetAt(zone, local + DAY_MS);
    const real = [before, later].filter((offset) => offsetAt(zone, local - offset) === offset);
    const offsets = ticksEveryHour && real.length > 0 ? real : [real[0] ?? before];
    for (const offset of offsets)
      if (local - offset > after) first = Math.min(first, local - offset);
    // Around a change, a later local time can be an earlier instant.
    if (local - Math.max(before, later) >= first) return first;
  }
}
