import type { JsonText } from '@interlock/json';
import { spendOnText } from '../budget';
import { fail } from '../expression-error';
import { Fraction } from './fraction';
import { Duration, Timestamp } from './time';

/** A `bigint` is CEL's `int`, a `Fraction` its `double` and a `Uint8Array` its `bytes`. */
export type Value =
  | null
  | boolean
  | string
  | Numeric
  | Uint8Array
  | Timestamp
  | Duration
  | TypeValue
  | ListValue
  | MapValue;

export type Numeric = bigint | Uint | Fraction;

export const int = (whole: bigint): bigint =>
  BigInt.asIntN(64, whole) === whole ? whole : fail('a number is outside the range of int');

export class Uint {
  constructor(readonly whole: bigint) {
    if (BigInt.asUintN(64, whole) !== whole) fail('a number is outside the range of uint');
  }
}

export class TypeValue {
  constructor(readonly typeName: string) {}
}

export abstract class ListValue {
  /** The text that it was read from, if any. It is written back as it came. */
  abstract readonly json?: JsonText;
  abstract readonly size: number;
  abstract at(index: number): Value;

  toArray(): Value[] {
    const items: Value[] = [];
    for (let index = 0; index < this.size; index += 1) items.push(this.at(index));
    return items;
  }
}

/** Numbers that are equal are one key, whatever their types. */
export type Key = string | bigint | boolean;

export abstract class MapValue {
  /** The text that it was read from, if any. It is written back as it came. */
  abstract readonly json?: JsonText;
  abstract readonly size: number;
  abstract keys(): Iterable<Value>;
  abstract has(key: Key): boolean;
  abstract get(key: Key): Value | undefined;

  *entries(): Iterable<[Value, Value]> {
    for (const key of this.keys()) yield [key, this.get(asKey(key)) ?? null];
  }
}

export class BuiltList extends ListValue {
  readonly json = undefined;
  readonly size: number;

  constructor(private readonly items: readonly Value[]) {
    super();
    this.size = items.length;
  }

  at(index: number): Value {
    return this.items[index] ?? null;
  }
}

export class BuiltMap extends MapValue {
  readonly json = undefined;
  readonly size: number;
  private readonly values = new Map<Key, Value>();

  constructor(private readonly pairs: readonly (readonly [Value, Value])[]) {
    super();
    for (const [key, value] of pairs) this.values.set(asKey(key), value);
    this.size = pairs.length;
    if (this.values.size < this.size) fail('a map repeats a key');
  }

  *keys(): Iterable<Value> {
    for (const [key] of this.pairs) yield key;
  }

  has(key: Key): boolean {
    return this.values.has(key);
  }

  get(key: Key): Value | undefined {
    return this.values.get(key);
  }
}

export function typeNameOf(value: Value): string {
  if (value === null) return 'null_type';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'bigint') return 'int';
  if (value instanceof Fraction) return 'double';
  if (value instanceof Uint) return 'uint';
  if (value instanceof Uint8Array) return 'bytes';
  if (value instanceof Timestamp) return 'google.protobuf.Timestamp';
  if (value instanceof Duration) return 'google.protobuf.Duration';
  if (value instanceof TypeValue) return 'type';
  return value instanceof ListValue ? 'list' : 'map';
}

/** A type's name as a message gives it. */
export const describeType = (value: Value): string =>
  value === null ? 'null' : typeNameOf(value).replace('google.protobuf.', '').toLowerCase();

export const wrongType = (needed: string, value: Value): never =>
  fail(`${needed} is needed, not ${describeType(value)}`);

export const isNumeric = (value: Value): value is Numeric =>
  typeof value === 'bigint' || value instanceof Fraction || value instanceof Uint;

export function asFraction(value: Value): Fraction {
  if (value instanceof Fraction) return value;
  if (typeof value === 'bigint') return new Fraction(value);
  return value instanceof Uint ? new Fraction(value.whole) : wrongType('a number', value);
}

/** JSON does not tell `2` from `2.0`, so either serves as an index or a count. */
export function asWhole(value: Value): bigint {
  if (typeof value === 'bigint') return value;
  return asFraction(value).whole() ?? fail('a whole number is needed, not a fraction');
}

export const asString = (value: Value): string =>
  typeof value === 'string' ? value : wrongType('a string', value);

export const asList = (value: Value): ListValue =>
  value instanceof ListValue ? value : wrongType('a list', value);

export const asBoolean = (value: Value): boolean =>
  typeof value === 'boolean' ? value : wrongType('true or false', value);

export function asKey(value: Value): Key {
  if (typeof value === 'string') spendOnText(value.length);
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  return isNumeric(value) ? asWhole(value) : wrongType('a string, int or bool as a key', value);
}
