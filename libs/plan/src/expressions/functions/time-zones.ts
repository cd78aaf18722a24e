import { LRUCache } from 'lru-cache';
import { spend, spendOnce } from '../budget';
import { fail } from '../expression-error';
import { offsetOf } from '../values/time';

export const DAY = 86_400_000;

/** `Intl` also takes offsets, on some Node versions only, and reads `BST` as Bangladesh's time. */
const isZoneName = (zone: string): boolean =>
  /^[a-z][\w/+-]{1,63}$/i.test(zone) &&
  (zone.length !== 3 || /^(UTC|UCT|GMT|[CEMW]ET|[EHM]ST|PRC|RO[CK])$/i.test(zone));

const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 500,
  memoMethod: (timeZone) =>
    new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', timeZoneName: 'longOffset' }),
});

const unknownZone = (): never =>
  fail('the time zone is not a name like Europe/Warsaw or an offset like +01:00');

function formatIn(zone: string): Intl.DateTimeFormat {
  if (!isZoneName(zone)) unknownZone();
  spendOnce(`zone ${zone}`, () => 4_000);
  try {
    return formats.memo(zone);
  } catch {
    spend(4_000);
    return unknownZone();
  }
}

/** Only the offset is taken from `Intl`, because its hours and years differ between Node versions. */
export function offsetIn(zone: string, time: number): number {
  const fixed = offsetOf(zone);
  if (fixed !== undefined) return fixed;
  spend(80);
  const [, offset] = formatIn(zone).format(time).split('GMT');
  return offset === '' ? 0 : (offsetOf(offset ?? '') ?? unknownZone());
}

/**
 * The time at which a zone's clock shows `clock`. If the clock shows it twice, this is the first time.
 * If the clock skips it, this is later by the length of the gap.
 */
export function timeOfClock(zone: string, clock: number): number {
  const [before, after] = [offsetIn(zone, clock - DAY), offsetIn(zone, clock + DAY)];
  if (before === after) return clock - before;
  const offset = [before, after].find((guess) => offsetIn(zone, clock - guess) === guess);
  return clock - (offset ?? before);
}
