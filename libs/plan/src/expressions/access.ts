import { fail } from './expression-error';
import { equals } from './values/compare';
import { Fraction } from './values/fraction';
import {
  asKey,
  asWhole,
  type Key,
  ListValue,
  MapValue,
  type Value,
  wrongType,
} from './values/value';

/** A number with a fraction may be looked for in a map, but is never there. */
const keyToFind = (value: Value): Key | undefined =>
  value instanceof Fraction ? value.whole() : asKey(value);

/** `container[key]`, or undefined if there is no such item. */
export function itemOf(container: Value, key: Value): Value | undefined {
  if (container instanceof MapValue) {
    const wanted = keyToFind(key);
    return wanted === undefined ? undefined : container.get(wanted);
  }
  if (!(container instanceof ListValue)) return wrongType('a list or a map', container);
  const index = Number(asWhole(key));
  return index >= 0 && index < container.size ? container.at(index) : undefined;
}

const isPresent = (map: MapValue, key: Key, nullIsAbsent: boolean): boolean =>
  map.has(key) && !(nullIsAbsent && map.get(key) === null);

/**
 * `has(container.field)`. A string where an object was expected is an error, not a missing field.
 */
export function hasField(container: Value, field: string, nullIsAbsent: boolean): boolean {
  if (container instanceof MapValue) return isPresent(container, field, nullIsAbsent);
  return nullIsAbsent ? false : fail(`has() looks for ${field} in a value that is not a map`);
}

/** `value in container`. */
export function contains(container: Value, value: Value, nullIsAbsent: boolean): boolean {
  if (container instanceof MapValue) {
    const key = keyToFind(value);
    return key !== undefined && isPresent(container, key, nullIsAbsent);
  }
  if (!(container instanceof ListValue)) return wrongType('a list or a map', container);
  for (let index = 0; index < container.size; index += 1) {
    if (equals(container.at(index), value)) return true;
  }
  return false;
}
