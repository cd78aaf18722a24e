import type { ScheduleState } from '../store/schedule-store';
import type { Schedule } from './schedule-definitions';

/** No zone's clocks change by as much as this. */
const CLOCK_CHANGE_MS = 3 * 3_600_000;

export interface CronReader {
  nextOccurrence(cron: string, zone: string, after: number): number;
}

/** The time after which a schedule's ticks have not been dealt with. */
export const handledUntil = ({ since }: Schedule, state: ScheduleState): number =>
  Math.max(state.handledUntil, since?.getTime() ?? 0);

function hasJustChangedClocks(timeZone: string, time: number): boolean {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  const offsetAt = (at: number): string | undefined =>
    format.formatToParts(at).find(({ type }) => type === 'timeZoneName')?.value;
  return offsetAt(time) !== offsetAt(time - CLOCK_CHANGE_MS);
}

/**
 * The first tick after a time. Asked from inside a repeated hour, a cron gives a time of day that has
 * already ticked, and from just after a skipped hour it forgets a tick. So it is asked from before those.
 */
export function nextTick(
  reader: CronReader,
  { cron, zone }: Pick<Schedule, 'cron' | 'zone'>,
  after: number,
): number {
  let tick = hasJustChangedClocks(zone, after) ? after - CLOCK_CHANGE_MS : after;
  while (tick <= after) tick = reader.nextOccurrence(cron, zone, tick);
  return tick;
}
