import { spend, spendOnText } from '../budget';
import { fail } from '../expression-error';
import { compareStrings } from '../values/compare';
import { type Fraction, withPoint } from '../values/fraction';
import {
  asFraction,
  asList,
  asString,
  asWhole,
  isNumeric,
  ListValue,
  MapValue,
  type Value,
} from '../values/value';
import { toBytes, toText } from './conversions';
import { type FunctionDefinition, method } from './definition';

/** What `%s` writes. */
function describe(value: Value): string {
  spend(4);
  if (value === null) return 'null';
  let text: string;
  if (value instanceof ListValue) text = `[${value.toArray().map(describe).join(', ')}]`;
  else if (value instanceof MapValue) text = `{${describeFields(value).join(', ')}}`;
  else text = isNumeric(value) ? asFraction(value).toPlainText() : toText(value);
  spendOnText(text.length);
  return text;
}

function describeFields(map: MapValue): string[] {
  spend(4 * map.size * Math.log2(map.size + 1));
  return Array.from(map.entries(), ([key, field]) => [describe(key), describe(field)] as const)
    .sort(([left], [right]) => compareStrings(left, right))
    .map(([key, field]) => `${key}: ${field}`);
}

function scientific(number: Fraction, places: number): string {
  const count = (whole: bigint): number => String(whole).replace('-', '').length;
  const { numerator, denominator } = number;
  let exponent = numerator === 0n ? 0 : count(numerator) - count(denominator) - 1;
  let units = number.units(places - exponent, 'to even');
  // The first guess is never too high. Rounding may also carry into one more digit.
  while (count(units) > places + 1) {
    exponent += 1;
    units = number.units(places - exponent, 'to even');
  }
  const power = String(Math.abs(exponent)).padStart(2, '0');
  return `${withPoint(units, places)}e${exponent < 0 ? '-' : '+'}${power}`;
}

function inBase(value: Value, base: number): string {
  const digits = asWhole(value).toString(base);
  spend(digits.length);
  return digits;
}

function hexadecimal(value: Value): string {
  if (isNumeric(value)) return inBase(value, 16);
  const bytes = toBytes(value);
  spend(4 * bytes.length);
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

const CLAUSES: Readonly<Record<string, (value: Value, places: number) => string>> = {
  s: describe,
  d: (value) => asFraction(value).toPlainText(),
  f: (value, places) => withPoint(asFraction(value).units(places, 'to even'), places),
  e: (value, places) => scientific(asFraction(value), places),
  b: (value) => (typeof value === 'boolean' ? String(Number(value)) : inBase(value, 2)),
  o: (value) => inBase(value, 8),
  x: hexadecimal,
  X: (value) => hexadecimal(value).toUpperCase(),
};

function format(template: string, values: ListValue): string {
  spendOnText(template.length);
  let [text, copied, used] = ['', 0, 0];
  for (const found of template.matchAll(/%(?:\.(\d+))?(.?)/gs)) {
    spend(20);
    const [clause, places = '6', letter = ''] = found;
    text += template.slice(copied, found.index);
    copied = found.index + clause.length;
    if (clause === '%%') {
      text += '%';
      continue;
    }
    const write =
      CLAUSES[letter] ?? fail('format() knows only %s, %d, %f, %e, %b, %o, %x, %X and %%');
    if (used === values.size) fail('format() has more clauses than values');
    text += write(values.at(used), Number(places));
    used += 1;
  }
  return text + template.slice(copied);
}

export const FORMAT: FunctionDefinition = method('format', ['list'], (template, values) =>
  format(asString(template), asList(values)),
);
