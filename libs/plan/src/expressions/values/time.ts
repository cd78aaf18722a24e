import { spend } from '../budget';
import { fail } from '../expression-error';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1_000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;
const READ_OR_WRITE = 40;

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9})0{0,30})?(Z|[+-]\d\d:\d\d)$/;
const OFFSET = /^([+-]?)([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/;

/** The milliseconds by which an offset such as `-05:00` is ahead of UTC. */
export function offsetOf(text: string): number | undefined {
  const [found, sign, hours, minutes, seconds = 0] = OFFSET.exec(text) ?? [];
  const size = (Number(hours) * 3_600 + Number(minutes) * 60 + Number(seconds)) * 1_000;
  return found === undefined ? undefined : sign === '-' ? -size : size;
}

/** Nothing, or 3, 6 or 9 digits after a point, as in Protocol Buffers' JSON. */
const partOfSecond = (nanos: bigint): string =>
  nanos === 0n ? '' : `.${String(nanos).padStart(9, '0')}`.replace(/(000)+$/, '');

export class Timestamp {
  /** Nanoseconds since the epoch. */
  constructor(readonly nanos: bigint) {
    if (nanos < YEAR_1 || nanos >= YEAR_10000) fail('a timestamp is outside the years 1 to 9999');
  }

  static fromMilliseconds(time: number): Timestamp {
    return new Timestamp(BigInt(Math.floor(time)) * MILLISECOND);
  }

  static parse(text: string): Timestamp {
    spend(READ_OR_WRITE);
    const [, clock = '', part = '', zone = ''] = RFC_3339.exec(text) ?? [];
    const offset = zone === 'Z' ? 0 : offsetOf(zone);
    if (offset === undefined) fail('the text is not a time written like 2026-01-31T09:30:00Z');
    // `Date` moves 30 February into March, so only a time that it writes back unchanged is real.
    const date = new Date(`${clock}Z`);
    if (Number.isNaN(date.getTime()) || !date.toISOString().startsWith(clock)) {
      fail('the text names a day or a time that does not exist');
    }
    const nanos = BigInt(part.padEnd(9, '0'));
    return new Timestamp(BigInt(date.getTime() - offset) * MILLISECOND + nanos);
  }

  /** Whole units since the epoch, rounded down before 1970 too. */
  count(unit: bigint): bigint {
    return (this.nanos - YEAR_1) / unit + YEAR_1 / unit;
  }

  toText(): string {
    spend(READ_OR_WRITE);
    const seconds = this.count(SECOND);
    const clock = new Date(Number(seconds) * 1_000).toISOString().slice(0, 19);
    return `${clock}${partOfSecond(this.nanos - seconds * SECOND)}Z`;
  }
}

const UNITS: Readonly<Record<string, bigint>> = {
  h: HOUR,
  m: MINUTE,
  s: SECOND,
  ms: MILLISECOND,
  us: 1_000n,
  µs: 1_000n,
  ns: 1n,
};
const DURATION = /^[+-]?(0|((\d+(\.\d*)?|\.\d+)(h|ms|m|s|us|µs|ns))+)$/;
const LONGEST_DURATION_TEXT = 128;

export class Duration {
  constructor(readonly nanos: bigint) {
    if (BigInt.asIntN(64, nanos) !== nanos) fail('a duration is longer than 292 years');
  }

  static parse(text: string): Duration {
    if (text.length > LONGEST_DURATION_TEXT || !DURATION.test(text)) {
      fail('the text is not a duration written like 1h30m, in h, m, s, ms, us or ns');
    }
    let nanos = 0n;
    for (const [, whole = '', part = '', unit = ''] of text.matchAll(/(\d*)\.?(\d*)([a-zµ]+)/g)) {
      spend(READ_OR_WRITE);
      const [scaled, scale] = [
        BigInt(whole + part) * (UNITS[unit] ?? 1n),
        10n ** BigInt(part.length),
      ];
      if (scaled % scale !== 0n) fail('a duration cannot hold a part of a nanosecond');
      nanos += scaled / scale;
    }
    return new Duration(text.startsWith('-') ? -nanos : nanos);
  }

  toText(): string {
    spend(READ_OR_WRITE);
    const [sign, size] = this.nanos < 0n ? ['-', -this.nanos] : ['', this.nanos];
    return `${sign}${size / SECOND}${partOfSecond(size % SECOND)}s`;
  }
}
