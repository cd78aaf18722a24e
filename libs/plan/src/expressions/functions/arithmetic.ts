import { spend, spendOnText } from '../budget';
import { fail } from '../expression-error';
import { Fraction } from '../values/fraction';
import { Duration, Timestamp } from '../values/time';
import {
  asFraction,
  asWhole,
  BuiltList,
  describeType,
  int,
  isNumeric,
  ListValue,
  type Numeric,
  Uint,
  type Value,
  wrongType,
} from '../values/value';
import { type FunctionDefinition, func } from './definition';

interface Operator {
  readonly sign: string;
  /** Returns undefined when the result is not whole. */
  readonly onWhole: (left: bigint, right: bigint) => bigint | undefined;
  readonly onFractions: (left: Fraction, right: Fraction) => Fraction;
  readonly onOthers?: (left: Value, right: Value) => Value | undefined;
}

function addOthers(left: Value, right: Value): Value | undefined {
  if (typeof left === 'string' && typeof right === 'string') {
    spendOnText(left.length + right.length);
    return left + right;
  }
  if (left instanceof ListValue && right instanceof ListValue) {
    spend(4 + left.size + right.size);
    return new BuiltList(left.toArray().concat(right.toArray()));
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) {
    spend(20);
    spendOnText(left.length + right.length);
    const both = new Uint8Array(left.length + right.length);
    both.set(left);
    both.set(right, left.length);
    return both;
  }
  if (left instanceof Duration && right instanceof Duration)
    return new Duration(left.nanos + right.nanos);
  if (left instanceof Timestamp && right instanceof Duration)
    return new Timestamp(left.nanos + right.nanos);
  return left instanceof Duration && right instanceof Timestamp
    ? addOthers(right, left)
    : undefined;
}

function subtractOthers(left: Value, right: Value): Value | undefined {
  if (left instanceof Timestamp && right instanceof Timestamp)
    return new Duration(left.nanos - right.nanos);
  if (!(right instanceof Duration)) return undefined;
  if (left instanceof Timestamp) return new Timestamp(left.nanos - right.nanos);
  return left instanceof Duration ? new Duration(left.nanos - right.nanos) : undefined;
}

const OPERATORS: readonly Operator[] = [
  { sign: '+', onWhole: (a, b) => a + b, onFractions: (a, b) => a.plus(b), onOthers: addOthers },
  {
    sign: '-',
    onWhole: (a, b) => a - b,
    onFractions: (a, b) => a.plus(b.negated()),
    onOthers: subtractOthers,
  },
  { sign: '*', onWhole: (a, b) => a * b, onFractions: (a, b) => a.times(b) },
  {
    sign: '/',
    // JSON does not tell integers from decimals, so `11 / 2` gives 5.5 and not 5.
    onWhole: (a, b) => (b !== 0n && a % b === 0n ? a / b : undefined),
    onFractions: (a, b) => a.dividedBy(b),
  },
  {
    sign: '%',
    onWhole: (a, b) => (b === 0n ? undefined : a % b),
    onFractions: (a, b) => a.remainder(b),
  },
];

function compute(operator: Operator, left: Numeric, right: Numeric): Numeric {
  spend(1);
  const isWhole = !(left instanceof Fraction || right instanceof Fraction);
  const whole = isWhole ? operator.onWhole(asWhole(left), asWhole(right)) : undefined;
  if (whole === undefined) return operator.onFractions(asFraction(left), asFraction(right));
  return left instanceof Uint && right instanceof Uint ? new Uint(whole) : int(whole);
}

function negate(value: Value): Value {
  if (typeof value === 'bigint') return int(-value);
  return value instanceof Fraction ? value.negated() : wrongType('an int or a double', value);
}

export const ARITHMETIC: readonly FunctionDefinition[] = [
  ...OPERATORS.map((operator) =>
    func(`_${operator.sign}_`, ['left', 'right'], (left, right) => {
      if (isNumeric(left) && isNumeric(right)) return compute(operator, left, right);
      return (
        operator.onOthers?.(left, right) ??
        fail(`there is no ${describeType(left)} ${operator.sign} ${describeType(right)}`)
      );
    }),
  ),
  func('-_', ['number'], negate),
  func('round', ['number', 'places'], (value, places) =>
    asFraction(value).rounded(Number(asWhole(places))),
  ),
  func('divide', ['a', 'b', 'places'], (left, right, places) =>
    asFraction(left)
      .dividedBy(asFraction(right))
      .rounded(Number(asWhole(places))),
  ),
];
