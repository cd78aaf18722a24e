import { arrayOf, type JsonText, kindOf, objectOf, quote, textOf } from './json-text';
import { fieldsOf, itemsOf } from './parts';

/** One spelling for equal values: keys sorted and strings escaped alike. Numbers keep their digits. */
export function canonical(json: JsonText): JsonText {
  const kind = kindOf(json);
  if (kind === 'string') return quote(textOf(json));
  if (kind === 'array') return arrayOf(itemsOf(json).map(canonical));
  if (kind !== 'object') return json;
  const fields = [...fieldsOf(json)].sort(([a], [b]) => (a < b ? -1 : 1));
  return objectOf(fields.map(([name, value]) => [name, canonical(value)]));
}

export const isSameJson = (a: JsonText | undefined, b: JsonText | undefined): boolean =>
  a === b || (a !== undefined && b !== undefined && canonical(a) === canonical(b));
