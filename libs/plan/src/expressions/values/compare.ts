import { spend, spendOnText } from '../budget';
import { fail } from '../expression-error';
import { Duration, Timestamp } from './time';
import {
  asFraction,
  asKey,
  describeType,
  isNumeric,
  ListValue,
  MapValue,
  TypeValue,
  type Value,
} from './value';

const order = <T>(left: T, right: T): number => (left < right ? -1 : Number(left > right));

/** By code point. JavaScript's own order, by UTF-16 unit, puts an emoji before U+FFFD. */
export function compareStrings(left: string, right: string): number {
  const shorter = Math.min(left.length, right.length);
  spendOnText(4 * shorter);
  let at = 0;
  while (at < shorter && left.charCodeAt(at) === right.charCodeAt(at)) at += 1;
  return order(left.codePointAt(at) ?? -1, right.codePointAt(at) ?? -1);
}

function compareBytes(left: Uint8Array, right: Uint8Array): number {
  const shorter = Math.min(left.length, right.length);
  spendOnText(shorter);
  let at = 0;
  while (at < shorter && left[at] === right[at]) at += 1;
  return order(left[at] ?? -1, right[at] ?? -1);
}

/** Negative, zero or positive, for two values that have an order. */
function orderOf(left: Value, right: Value): number | undefined {
  if (typeof left === 'bigint' && typeof right === 'bigint') return order(left, right);
  if (isNumeric(left) && isNumeric(right)) return asFraction(left).compare(asFraction(right));
  if (typeof left === 'string' && typeof right === 'string') return compareStrings(left, right);
  if (typeof left === 'boolean' && typeof right === 'boolean') return order(left, right);
  if (left instanceof Uint8Array && right instanceof Uint8Array) return compareBytes(left, right);
  if (left instanceof Timestamp && right instanceof Timestamp)
    return order(left.nanos, right.nanos);
  if (left instanceof Duration && right instanceof Duration) return order(left.nanos, right.nanos);
  return undefined;
}

export const compare = (left: Value, right: Value): number =>
  orderOf(left, right) ?? fail(`${describeType(left)} and ${describeType(right)} have no order`);

/**
 * Charges the budget to split both texts. Each level of nesting reads its text again, so depth
 * costs more.
 */
function isSameText(
  left: ListValue | MapValue,
  right: ListValue | MapValue,
  depth: number,
): boolean {
  const length = (left.json?.length ?? 0) + (right.json?.length ?? 0);
  spend(4 + (depth * length) / 64);
  return left.json !== undefined && left.json === right.json;
}

function listsEqual(left: ListValue, right: ListValue, depth: number): boolean {
  if (left.size !== right.size) return false;
  if (isSameText(left, right, depth)) return true;
  for (let index = 0; index < left.size; index += 1) {
    if (!equals(left.at(index), right.at(index), depth + 1)) return false;
  }
  return true;
}

function mapsEqual(left: MapValue, right: MapValue, depth: number): boolean {
  if (left.size !== right.size) return false;
  if (isSameText(left, right, depth)) return true;
  for (const [key, field] of left.entries()) {
    spend(4);
    const other = right.get(asKey(key));
    if (other === undefined || !equals(field, other, depth + 1)) return false;
  }
  return true;
}

/** Values of different types are unequal, but for numbers. */
export function equals(left: Value, right: Value, depth = 1): boolean {
  spend(1);
  if (typeof left === 'string') {
    if (typeof right === 'string' && left.length === right.length) spendOnText(left.length);
    return left === right;
  }
  if (typeof left !== 'object' && typeof right !== 'object') return left === right;
  if (left === null || right === null) return left === right;
  if (left instanceof ListValue)
    return right instanceof ListValue && listsEqual(left, right, depth);
  if (left instanceof MapValue) return right instanceof MapValue && mapsEqual(left, right, depth);
  if (left instanceof TypeValue)
    return right instanceof TypeValue && left.typeName === right.typeName;
  return orderOf(left, right) === 0;
}
