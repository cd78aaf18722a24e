import { spend } from '../budget';
import { Duration, HOUR, MILLISECOND, MINUTE, SECOND, Timestamp } from '../values/time';
import { asString, type Value, wrongType } from '../values/value';
import { type FunctionDefinition, method } from './definition';
import { DAY, offsetIn } from './time-zones';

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
