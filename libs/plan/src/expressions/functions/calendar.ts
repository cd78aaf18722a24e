import { LRUCache } from 'lru-cache';
import { spend, spendOnce } from '../budget';
import { fail } from '../expression-error';
import { Duration, HOUR, MILLISECOND, MINUTE, offsetOf, SECOND, Timestamp } from '../values/time';
import { asString, type Value, wrongType } from '../values/value';
import { type FunctionDefinition, method } from './definition';

const DAY = 86_400_000;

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
function offsetIn(zone: string, time: number): number {
  const fixed = offsetOf(zone);
  if (fixed !== undefined) return fixed;
  spend(80);
  const [, offset] = formatIn(zone).format(time).split('GMT');
  return offset === '' ? 0 : (offsetOf(offset ?? '') ?? unknownZone());
}

/** A date whose UTC fields show the zone's clock. The host's own zone plays no part. */
function clockIn(value: Value, zone: Value | undefined): Date {
  if (!(value instanceof Timestamp)) return wrongType('a timestamp', value);
  spend(15);
  const time = Number(value.count(MILLISECOND));
  return new Date(time + (zone === undefined ? 0 : offsetIn(asString(zone), time)));
}

const accessor = (
  name: string,
  ofClock: (clock: Date) => number,
  ofDuration?: (nanos: bigint) => bigint,
): FunctionDefinition =>
  method(name, ['zone?'], (value, zone?: Value) =>
    value instanceof Duration && ofDuration && zone === undefined
      ? ofDuration(value.nanos)
      : BigInt(ofClock(clockIn(value, zone))),
  );

export const CALENDAR: readonly FunctionDefinition[] = [
  accessor('getFullYear', (clock) => clock.getUTCFullYear()),
  accessor('getMonth', (clock) => clock.getUTCMonth()),
  accessor('getDate', (clock) => clock.getUTCDate()),
  accessor('getDayOfMonth', (clock) => clock.getUTCDate() - 1),
  accessor('getDayOfWeek', (clock) => clock.getUTCDay()),
  accessor('getDayOfYear', (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY),
  accessor(
    'getHours',
    (clock) => clock.getUTCHours(),
    (nanos) => nanos / HOUR,
  ),
  accessor(
    'getMinutes',
    (clock) => clock.getUTCMinutes(),
    (nanos) => nanos / MINUTE,
  ),
  accessor(
    'getSeconds',
    (clock) => clock.getUTCSeconds(),
    (nanos) => nanos / SECOND,
  ),
  accessor(
    'getMilliseconds',
    (clock) => clock.getUTCMilliseconds(),
    (nanos) => (nanos % SECOND) / MILLISECOND,
  ),
];
