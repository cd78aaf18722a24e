import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';

/** An RE2 regular expression. Its time is linear in the text, whatever the pattern. */
export interface Pattern {
  /** The most that one character of text can cost, in a budget's operations. */
  readonly costPerCharacter: number;
  readonly test: (text: string) => boolean;
}

const TOKENS =
  /\\[pPx]\{[^}]{0,40}\}|\\.|\[\^?\]?(?:\[:\^?[a-z]{1,8}:\]|\\.|[^\]\\])*\]?|\{(\d+)(?:,(\d*))?\}|./gs;

/** About how many instructions a pattern becomes. `a{1000}` is short, but slow to compile. */
export function estimateSize(source: string): number {
  const foldsCase = /\(\?[a-zU]{0,4}i/.test(source);
  const outer: number[] = [];
  let [size, last] = [0, 0];
  for (const [token, least, most] of source.matchAll(TOKENS)) {
    if (token === '(') {
      outer.push(size);
      [size, last] = [1, 0];
    } else if (token === ')') {
      [size, last] = [size + (outer.pop() ?? 0), size];
    } else if (least !== undefined) {
      size += last * Math.min(Math.max(Number(least), Number(most ?? 0)), 1_000);
    } else {
      // Unicode classes are copied from tables, and a wide range is folded letter by letter.
      const tables = token.match(/\\p/gi)?.length ?? 0;
      const ranges = foldsCase ? (token.match(/-(\\x\{|[\u0100-\uffff])/g)?.length ?? 0) : 0;
      [size, last] = [size + token.length + 50 * tables + 2_000 * ranges, 1];
    }
  }
  return outer.reduce((total, part) => total + part, size);
}

/** Up to this many instructions, the engine's table of states stays small, and is its fastest way. */
const SMALL = 10;

function compile(source: string): Pattern {
  const expression = RE2JS.compile(source);
  const size = expression.programSize();
  const { onepass, prefixComplete } = expression.re2() as {
    onepass: unknown;
    prefixComplete: boolean;
  };
  // A pattern that never has two choices open reads each character once, however long it is.
  if (size <= SMALL || onepass || prefixComplete) {
    return { costPerCharacter: 0.4, test: (text) => expression.test(text) };
  }
  return { costPerCharacter: size / 4, test: (text) => expression.matcher(text).find() };
}

const patterns = new LRUCache<string, Pattern>({
  maxSize: 200_000,
  sizeCalculation: (_, source) => 200 + estimateSize(source),
  memoMethod: compile,
});

/** Throws for bad syntax. */
export const compilePattern = (source: string): Pattern => patterns.memo(source);
