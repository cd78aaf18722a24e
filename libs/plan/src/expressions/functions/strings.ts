import { spend, spendOnText } from '../budget';
import { fail } from '../expression-error';
import { asList, asString, asWhole, BuiltList, type Value } from '../values/value';
import { type FunctionDefinition, func, method } from './definition';

// CEL counts a string's positions in code points, and JavaScript its offsets in UTF-16 units.

const hasPairs = (text: string): boolean => /[\ud800-\udbff]/.test(text);
const widthAt = (text: string, offset: number): number =>
  (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;

export function countCodePoints(text: string): number {
  spendOnText(text.length);
  if (!hasPairs(text)) return text.length;
  spendOnText(text.length);
  let count = 0;
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) count += 1;
  return count;
}

/** The offset of a position, which may be the string's end but not beyond it. */
function offsetAt(text: string, position: Value): number {
  let left = Number(asWhole(position));
  if (left < 0 || left > text.length) fail('an index is outside the string');
  spendOnText(2 * left);
  let offset = 0;
  for (; left > 0 && offset < text.length; left -= 1) offset += widthAt(text, offset);
  return left > 0 ? fail('an index is outside the string') : offset;
}

const positionAt = (text: string, offset: number): bigint =>
  BigInt(offset < 0 ? -1 : countCodePoints(text.slice(0, offset)));

/** V8 finds a needle up to this length in linear time. A longer one may be tried at each offset. */
const LONGEST_LINEAR_NEEDLE = 250;

function spendOnSearch(
  text: string,
  needle: string,
  isLinear = needle.length <= LONGEST_LINEAR_NEEDLE,
): void {
  const tries = Math.max(text.length - needle.length, 0);
  spendOnText(2 * text.length + (isLinear ? 0 : (tries * needle.length) / 2));
}

/** At most `limit` pieces, of which the last holds the rest. An empty separator splits code points. */
function split(text: string, separator: string, limit: number): string[] {
  spendOnSearch(text, separator);
  const pieces: string[] = [];
  let start = 0;
  while (pieces.length + 1 < limit) {
    spend(2);
    const end = separator ? text.indexOf(separator, start) : start + widthAt(text, start);
    if (end < 0 || end >= text.length) break;
    pieces.push(text.slice(start, end));
    start = end + separator.length;
  }
  if (limit > 0 && (separator || text)) pieces.push(text.slice(start));
  return pieces;
}

function join(pieces: readonly string[], separator: string): string {
  spend(pieces.length);
  spendOnText(pieces.reduce((length, piece) => length + piece.length + separator.length, 0));
  return pieces.join(separator);
}

/** A count that is negative or left out sets no limit. */
function limitOf(count: Value | undefined): number {
  const limit = count === undefined ? -1 : Number(asWhole(count));
  return limit < 0 ? Infinity : limit;
}

function replace(text: string, old: string, by: string, limit: number): string {
  if (old || limit === 0) return join(split(text, old, limit + 1), by);
  // An empty string is found before each code point, and at the end.
  const pieces = ['', ...split(text, '', limit)];
  return join(limit > countCodePoints(text) ? [...pieces, ''] : pieces, by);
}

function trim(text: string): string {
  const isSpace = (offset: number): boolean => {
    spend(1);
    return /\p{White_Space}/u.test(text.charAt(offset));
  };
  let [start, end] = [0, text.length];
  while (start < end && isSpace(start)) start += 1;
  while (end > start && isSpace(end - 1)) end -= 1;
  return text.slice(start, end);
}

function changeCase(text: string, letters: RegExp, change: (ascii: string) => string): string {
  spendOnText(2 * text.length);
  if (!/[\u0080-\uffff]/.test(text)) return change(text);
  spend(text.length / 4);
  return text.replace(letters, (run) => {
    spend(5);
    return change(run);
  });
}

const ESCAPES: Readonly<Record<string, string>> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '"': '"',
  '\\': '\\',
};

function quote(text: string): string {
  spend(2 * text.length);
  const escaped = Array.from(text, (letter) => (ESCAPES[letter] ? `\\${ESCAPES[letter]}` : letter));
  return `"${escaped.join('')}"`;
}

type OnText = (text: string, first: Value, second: Value, third: Value) => Value;

const onText = (name: string, parameters: readonly string[], call: OnText): FunctionDefinition =>
  method(name, parameters, (text, first, second, third) =>
    call(asString(text), first, second, third),
  );

const onEnd = (name: 'startsWith' | 'endsWith'): FunctionDefinition =>
  onText(name, ['text'], (text, end) => {
    spendOnText(2 * Math.min(text.length, asString(end).length));
    return text[name](asString(end));
  });

export const STRINGS: readonly FunctionDefinition[] = [
  onEnd('startsWith'),
  onEnd('endsWith'),
  onText('contains', ['text'], (text, needle) => {
    spendOnSearch(text, asString(needle));
    return text.includes(asString(needle));
  }),
  onText('indexOf', ['text', 'from?'], (text, needle, from: Value = 0n) => {
    spendOnSearch(text, asString(needle));
    return positionAt(text, text.indexOf(asString(needle), offsetAt(text, from)));
  }),
  onText('lastIndexOf', ['text', 'from?'], (text, needle, from?: Value) => {
    spendOnSearch(text, asString(needle), false);
    const offset = from === undefined ? text.length : offsetAt(text, from);
    return positionAt(text, text.lastIndexOf(asString(needle), offset));
  }),
  onText('charAt', ['index'], (text, position) => {
    const offset = offsetAt(text, position);
    return text.slice(offset, offset + widthAt(text, offset));
  }),
  onText('substring', ['start', 'end?'], (text, from, to?: Value) => {
    const [start, end] = [
      offsetAt(text, from),
      to === undefined ? text.length : offsetAt(text, to),
    ];
    return start > end ? fail('substring() ends before it starts') : text.slice(start, end);
  }),
  onText(
    'split',
    ['separator', 'count?'],
    (text, separator, count?: Value) =>
      new BuiltList(split(text, asString(separator), limitOf(count))),
  ),
  onText('replace', ['old', 'new', 'count?'], (text, old, by, count?: Value) =>
    replace(text, asString(old), asString(by), limitOf(count)),
  ),
  onText('trim', [], trim),
  onText('lowerAscii', [], (text) => changeCase(text, /[A-Z]+/g, (run) => run.toLowerCase())),
  onText('upperAscii', [], (text) => changeCase(text, /[a-z]+/g, (run) => run.toUpperCase())),
  onText('reverse', [], (text) => join(split(text, '', Infinity).reverse(), '')),
  method('join', ['separator?'], (list, separator: Value = '') => {
    spend(asList(list).size);
    return join(asList(list).toArray().map(asString), asString(separator));
  }),
  func('strings.quote', ['text'], (text) => quote(asString(text))),
];
