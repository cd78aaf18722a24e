import { spend, spendOnText } from '../budget';
import { fail } from '../expression-error';
import { Fraction } from '../values/fraction';
import { Duration, SECOND, Timestamp } from '../values/time';
import {
  asFraction,
  describeType,
  int,
  isNumeric,
  typeNameOf,
  TypeValue,
  Uint,
  type Value,
} from '../values/value';
import { type FunctionDefinition, func } from './definition';

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

const cannot = (name: string, value: Value): never =>
  fail(`${name}() takes no ${describeType(value)}`);

function readNumber(text: string): Fraction | undefined {
  spend(20 + text.length);
  const number = Fraction.parse(text);
  // An exponent makes a long number from a short text, and this pays for it.
  number?.truncated();
  return number;
}

function toWhole(name: string, value: Value): bigint {
  if (isNumeric(value)) return asFraction(value).truncated();
  if (typeof value !== 'string') return cannot(name, value);
  spendOnText(value.length);
  const whole = /^[+-]?\d+$/.test(value) ? readNumber(value)?.whole() : undefined;
  return whole ?? fail(`${name}() cannot read the text as a whole number written like 1250`);
}

function toInt(value: Value): bigint {
  if (value instanceof Timestamp) return value.count(SECOND);
  return value instanceof Duration ? value.nanos / SECOND : int(toWhole('int', value));
}

function toUint(value: Value): Uint {
  if (value instanceof Fraction && value.numerator < 0n) fail('uint() takes no negative number');
  return new Uint(toWhole('uint', value));
}

function toDouble(value: Value): Fraction {
  if (isNumeric(value)) return asFraction(value);
  if (typeof value !== 'string') return cannot('double', value);
  return (
    readNumber(value) ?? fail('double() cannot read the text as a number written like 1250.00')
  );
}

function toBool(value: Value): boolean {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'string') return cannot('bool', value);
  if (/^(true|True|TRUE|t|T|1)$/.test(value)) return true;
  if (/^(false|False|FALSE|f|F|0)$/.test(value)) return false;
  return fail('bool() cannot read the text as true or false');
}

export function toBytes(value: Value): Uint8Array {
  if (value instanceof Uint8Array) return value;
  if (typeof value !== 'string') return cannot('bytes', value);
  spend(30 + value.length / 4);
  if (/\p{Surrogate}/u.test(value)) fail('bytes() cannot write half of a character as UTF-8');
  return encoder.encode(value);
}

function decode(bytes: Uint8Array): string {
  spend(30 + bytes.length / 4);
  try {
    return decoder.decode(bytes);
  } catch {
    spend(200);
    return fail('string() cannot read the bytes as UTF-8');
  }
}

export function toText(value: Value): string {
  if (typeof value === 'string') return value;
  spend(2);
  if (typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (value instanceof Uint) return String(value.whole);
  if (value instanceof Uint8Array) return decode(value);
  if (value instanceof TypeValue) return value.typeName;
  const hasText =
    value instanceof Fraction || value instanceof Timestamp || value instanceof Duration;
  return hasText ? value.toText() : cannot('string', value);
}

function nanosOfSeconds(name: string, value: Value): bigint {
  if (!isNumeric(value)) return cannot(name, value);
  const nanos = asFraction(value).times(new Fraction(SECOND)).whole();
  return nanos ?? fail(`${name}() cannot hold a part of a nanosecond`);
}

function toTimestamp(value: Value): Timestamp {
  if (typeof value === 'string') return Timestamp.parse(value);
  return value instanceof Timestamp ? value : new Timestamp(nanosOfSeconds('timestamp', value));
}

function toDuration(value: Value): Duration {
  if (typeof value === 'string') return Duration.parse(value);
  return value instanceof Duration ? value : new Duration(nanosOfSeconds('duration', value));
}

export const CONVERSIONS: readonly FunctionDefinition[] = [
  func('int', ['value'], toInt),
  func('uint', ['value'], toUint),
  func('double', ['value'], toDouble),
  func('bool', ['value'], toBool),
  func('bytes', ['value'], toBytes),
  func('string', ['value'], toText),
  func('timestamp', ['value'], toTimestamp),
  func('duration', ['value'], toDuration),
  func('type', ['value'], (value) => new TypeValue(typeNameOf(value))),
  func('dyn', ['value'], (value) => value),
];
