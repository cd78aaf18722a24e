import { spend, spendOnce } from '../budget';
import { fail } from '../expression-error';
import { compilePattern, estimateSize, type Pattern } from '../pattern';
import { compare, equals } from '../values/compare';
import { asBoolean, asString, ListValue, MapValue, type Value, wrongType } from '../values/value';
import { ARITHMETIC } from './arithmetic';
import { CALENDAR } from './calendar';
import { CONVERSIONS } from './conversions';
import { type FunctionDefinition, func, method } from './definition';
import { FORMAT } from './format';
import { countCodePoints, STRINGS } from './strings';

function size(value: Value): bigint {
  if (typeof value === 'string') return BigInt(countCodePoints(value));
  if (value instanceof Uint8Array) return BigInt(value.length);
  if (value instanceof ListValue || value instanceof MapValue) return BigInt(value.size);
  return wrongType('a string, list or map', value);
}

function patternOf(source: string): Pattern {
  const cost = (): number => {
    spend(20 * source.length);
    return 3_000 + 100 * estimateSize(source);
  };
  spendOnce(`pattern ${source}`, cost);
  try {
    return compilePattern(source);
  } catch {
    spend(cost());
    return fail('the pattern is not RE2, which has no look-around and no back-references');
  }
}

function matches(text: Value, source: Value): boolean {
  const pattern = patternOf(asString(source));
  spend(30 + pattern.costPerCharacter * (asString(text).length + 1));
  return pattern.test(asString(text));
}

const SIDES = ['left', 'right'];

const DEFINITIONS: readonly FunctionDefinition[] = [
  func('!_', ['value'], (value) => !asBoolean(value)),
  func('_==_', SIDES, (left, right) => equals(left, right)),
  func('_!=_', SIDES, (left, right) => !equals(left, right)),
  func('_<_', SIDES, (left, right) => compare(left, right) < 0),
  func('_<=_', SIDES, (left, right) => compare(left, right) <= 0),
  func('_>_', SIDES, (left, right) => compare(left, right) > 0),
  func('_>=_', SIDES, (left, right) => compare(left, right) >= 0),
  func('size', ['value'], size),
  method('size', [], size),
  func('matches', ['text', 'pattern'], matches),
  method('matches', ['pattern'], matches),
  ...ARITHMETIC,
  ...CONVERSIONS,
  ...CALENDAR,
  ...STRINGS,
  FORMAT,
];

/** Each way to call a name: as a function, as a method, or both. */
export const definitionsOf = (name: string): FunctionDefinition[] =>
  DEFINITIONS.filter((definition) => definition.name === name);

export const accepts = (
  { isMethod, parameters }: FunctionDefinition,
  asMethod: boolean,
  count: number,
): boolean =>
  isMethod === asMethod &&
  count <= parameters.length &&
  count >= parameters.filter((name) => !name.endsWith('?')).length;

export const usageOf = ({ name, isMethod, parameters }: FunctionDefinition): string =>
  `${isMethod ? 'value.' : ''}${name}(${parameters.join(', ')})`;
