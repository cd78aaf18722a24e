import { JsonNode } from '@interlock/json';
import { isCollection, isSet } from 'immutable';

/** Successive runs share most of their parts, so each pair of parts is compared once. */
const known = new WeakMap<object, object>();

function partsOf(value): object {
  if (value instanceof JsonNode) return { json: value.json };
  if (isSet(value)) return [...value].sort();
  return value instanceof Map || isCollection(value) ? [...value] : value;
}

/** The path to the first place at which two values differ. An undefined field is as good as none. */
export function differenceOf(a, b, path = ''): string | undefined {
  if (Object.is(a, b) || (b && known.get(a) === b)) return undefined;
  if (!a || !b || typeof a !== 'object' || a.constructor !== b.constructor)
    return `${path}: ${JSON.stringify(a)} is not ${JSON.stringify(b)}`;
  const [left, right] = [partsOf(a), partsOf(b)];
  for (const key of Object.getOwnPropertyNames(left).concat(Object.keys(right))) {
    const difference =
      left[key] !== right[key] && differenceOf(left[key], right[key], `${path}.${key}`);
    if (difference) return difference;
  }
  known.set(a, b);
  return undefined;
}
