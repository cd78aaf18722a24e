import { type CelFunc, celFunc, CelScalar } from '@bufbuild/cel';
import Big from 'big.js';

const { DOUBLE, DYN, INT } = CelScalar;
type Numeric = bigint | number;

const Decimal = Big();
Decimal.DP = 40;
const decimal = (value: Numeric): Big => new Decimal(String(value));

let roundings = 0;

/** Runs an evaluation, and says whether any arithmetic in it had no exact result. */
export function watchRounding<T>(evaluate: () => T): { value: T; rounded: boolean } {
  const before = roundings;
  const value = evaluate();
  return { value, rounded: roundings !== before };
}

/** A double stands for the shortest decimal that prints as it, so 0.1 is exactly one tenth. */
function toDouble(result: Big): number {
  const double = result.toNumber();
  if (!Number.isFinite(double)) throw new Error('the result is too large');
  if (!decimal(double).eq(result)) roundings += 1;
  return double;
}

function divide(left: Numeric, right: Numeric): Numeric {
  const quotient = decimal(left).div(decimal(right));
  if (!quotient.times(decimal(right)).eq(decimal(left))) roundings += 1;
  const whole = typeof left === 'bigint' && typeof right === 'bigint' && left % right === 0n;
  return whole ? left / right : toDouble(quotient);
}

const roundTo = (value: Big, places: bigint): number =>
  toDouble(value.round(Number(places), Big.roundHalfUp));

const MIXED = [
  [INT, DOUBLE],
  [DOUBLE, INT],
  [DOUBLE, DOUBLE],
] as const;

const OPERATORS = { '_+_': 'plus', '_-_': 'minus', '_*_': 'times', '_%_': 'mod' } as const;

/**
 * Decimal arithmetic over ints and doubles alike. JSON does not say which a number is, so `11 / 2`
 * must not lose its half merely because a caller wrote no `.0`.
 */
export const ARITHMETIC: readonly CelFunc[] = [
  ...Object.entries(OPERATORS).flatMap(([operator, method]) =>
    MIXED.map((types) =>
      celFunc(operator, types, DOUBLE, (left: Numeric, right: Numeric) =>
        toDouble(decimal(left)[method](decimal(right))),
      ),
    ),
  ),
  ...[...MIXED, [INT, INT] as const].flatMap((types) => [
    celFunc('_/_', types, DYN, divide),
    celFunc('divide', [...types, INT], DOUBLE, (left: Numeric, right: Numeric, places: bigint) =>
      roundTo(decimal(left).div(decimal(right)), places),
    ),
  ]),
  ...[INT, DOUBLE].map((type) =>
    celFunc('round', [type, INT], DOUBLE, (value: Numeric, places: bigint) =>
      roundTo(decimal(value), places),
    ),
  ),
];
