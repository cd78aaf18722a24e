import Big from 'big.js';
import { arrayOf, type JsonText, kindOf, objectOf, quote, textOf, trustJson } from './json-text';
import { fieldsOf, itemsOf } from './parts';

function normalize(json: JsonText, number: (digits: JsonText) => JsonText): JsonText {
  const kind = kindOf(json);
  if (kind === 'string') return quote(textOf(json));
  if (kind === 'number') return number(json);
  if (kind === 'array') return arrayOf(itemsOf(json).map((item) => normalize(item, number)));
  if (kind !== 'object') return json;
  const fields = [...fieldsOf(json)].sort(([a], [b]) => (a < b ? -1 : 1));
  return objectOf(fields.map(([name, value]) => [name, normalize(value, number)]));
}

/** One text for equal values: keys sorted and strings escaped alike. Numbers keep their digits. */
export const canonical = (json: JsonText): JsonText => normalize(json, (digits) => digits);

/** As `canonical`, but also the same for numbers of equal value, such as 10.10 and 10.1. */
export const valueKey = (json: JsonText): string =>
  normalize(json, (digits) => trustJson(new Big(digits).toExponential()));

export const isSameJson = (a: JsonText | undefined, b: JsonText | undefined): boolean =>
  a === b || (a !== undefined && b !== undefined && canonical(a) === canonical(b));
