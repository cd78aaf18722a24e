import Big from 'big.js';
import { spend, spendOnText } from '../budget';
import { fail } from '../expression-error';

const MAX_DIGITS = 1_000;
const TOO_LONG = 10n ** BigInt(MAX_DIGITS);
const LONG = 10n ** 38n;
const LARGEST = BigInt(Number.MAX_VALUE);
const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

const tooManyDigits = (): never => fail('a number has more digits than can be computed with');
const abs = (whole: bigint): bigint => (whole < 0n ? -whole : whole);
const powers = new Map<number, bigint>();

function tenTo(exponent: number): bigint {
  const power = powers.get(exponent) ?? 10n ** BigInt(exponent);
  powers.set(exponent, power);
  return power;
}

/**
 * CEL's `double`, held exactly as a numerator over a positive denominator. So 0.1 is one tenth, and
 * `100 / 1.19` loses nothing before it is compared or rounded.
 */
export class Fraction {
  /** What one operation on this number costs. */
  private readonly cost: number;
  private digits?: string;

  constructor(
    readonly numerator: bigint,
    readonly denominator = 1n,
  ) {
    const size = abs(numerator);
    this.cost = size < LONG && denominator < LONG ? 2 : 100;
    if (size >= TOO_LONG || denominator >= TOO_LONG) tooManyDigits();
    if (size > LARGEST && size > LARGEST * denominator) fail('a number is too large');
  }

  /** Reads decimal notation, with or without an exponent, and nothing else. */
  static parse(text: string): Fraction | undefined {
    if (text.length > MAX_DIGITS) return tooManyDigits();
    const [, sign = '', whole = '', part = '', exponent = '0'] = DECIMAL.exec(text) ?? [];
    if (!whole && !part) return undefined;
    const places = part.length - Number(exponent);
    if (Math.abs(places) > MAX_DIGITS) return tooManyDigits();
    return Fraction.scaled(BigInt(sign + whole + part), places);
  }

  private static scaled(units: bigint, places: number): Fraction {
    return places < 0 ? new Fraction(units * tenTo(-places)) : new Fraction(units, tenTo(places));
  }

  negated(): Fraction {
    spend(this.cost);
    return new Fraction(-this.numerator, this.denominator);
  }

  plus(other: Fraction): Fraction {
    const [left, right, denominator] = this.alignedWith(other);
    return new Fraction(left + right, denominator);
  }

  /** Has the sign of this number, as `%` on integers does. */
  remainder(other: Fraction): Fraction {
    const [left, right, denominator] = this.alignedWith(other);
    return right === 0n ? fail('modulus by zero') : new Fraction(left % right, denominator);
  }

  times(other: Fraction): Fraction {
    spend(2 * (this.cost + other.cost));
    return new Fraction(this.numerator * other.numerator, this.denominator * other.denominator);
  }

  dividedBy({ numerator, denominator }: Fraction): Fraction {
    if (numerator === 0n) fail('division by zero');
    spend(2 * this.cost + (abs(numerator) < LONG && denominator < LONG ? 4 : 200));
    const top = this.numerator * denominator;
    return new Fraction(numerator < 0n ? -top : top, this.denominator * abs(numerator));
  }

  compare(other: Fraction): number {
    spend(this.cost + other.cost);
    const [left, right] = [this.numerator * other.denominator, other.numerator * this.denominator];
    return left < right ? -1 : Number(left > right);
  }

  /** Drops what follows the point. */
  truncated(): bigint {
    spend(this.cost);
    return this.numerator / this.denominator;
  }

  /** The integer that this number equals, if any. */
  whole(): bigint | undefined {
    const whole = this.truncated();
    return whole * this.denominator === this.numerator ? whole : undefined;
  }

  rounded(places: number): Fraction {
    return Fraction.scaled(this.units(places, 'away from zero'), places);
  }

  /** The nearest count of units, where a unit is 1 in the given decimal place. */
  units(places: number, tie: 'away from zero' | 'to even'): bigint {
    if (Math.abs(places) > MAX_DIGITS) tooManyDigits();
    spend(4 * this.cost + Math.abs(places));
    const top = abs(this.numerator) * tenTo(Math.max(places, 0));
    const bottom = this.denominator * tenTo(Math.max(-places, 0));
    const [below, twiceRest] = [top / bottom, 2n * (top % bottom)];
    const tieGoesUp = tie === 'away from zero' || below % 2n === 1n;
    const size = twiceRest > bottom || (twiceRest === bottom && tieGoesUp) ? below + 1n : below;
    return this.numerator < 0n ? -size : size;
  }

  /** Every digit, with no exponent. Fails if the digits never end, as those of 1/3 do. */
  toPlainText(): string {
    spend(this.cost * (this.cost + 5));
    this.digits ??= this.allDigits();
    spendOnText(this.digits.length);
    return this.digits;
  }

  /** Like `toPlainText`, but with an exponent where JSON writers use one: `1e+21`, `1e-7`. */
  toText(): string {
    const plain = this.toPlainText();
    if (!/^-?(\d{22}|0\.0{6})/.test(plain)) return plain;
    spend(50);
    return new Big(plain).eq(Number(plain)) ? String(Number(plain)) : plain;
  }

  private allDigits(): string {
    // Digits that end need no more places than the denominator has bits.
    const places = this.denominator.toString(16).length * 4;
    const scaled = this.numerator * tenTo(places);
    if (scaled % this.denominator !== 0n) {
      fail('it has no exact value; use divide(a, b, places) or round(a, places)');
    }
    const text = withPoint(scaled / this.denominator, places);
    let end = text.length;
    while (text[end - 1] === '0') end -= 1;
    return text.slice(0, text[end - 1] === '.' ? end - 1 : end);
  }

  /** Both numerators over one denominator, which stays small in a long sum of decimals. */
  private alignedWith(other: Fraction): [bigint, bigint, bigint] {
    spend(3 * (this.cost + other.cost));
    const [a, b] = [this.denominator, other.denominator];
    const common = a % b === 0n ? a : b % a === 0n ? b : a * b;
    return [this.numerator * (common / a), other.numerator * (common / b), common];
  }
}

/** 1050 units with two places are `10.50`. */
export function withPoint(units: bigint, places: number): string {
  const digits = String(abs(units)).padStart(places + 1, '0');
  const text = places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
  return units < 0n ? `-${text}` : text;
}
