/**
 * A longer text gets its own search, which is cheaper than comparing it at each match of its
 * prefix.
 */
const LONGEST_LOOKED_UP = 2_000;

/** A shorter text may stand in a longer word or number by chance, so it counts only as a whole token. */
const SHORTEST_ANYWHERE = 8;

/** Letters that have no case do not count: many of their scripts put no space between words. */
const JOINED = /^[\p{LC}\p{N}]{2}$/u;
const ENDS_IN_ESCAPE = /(\\[bfnrt]|\\u[\da-f]{4}|%[\da-f]{2})$/i;

/** Whether a word or a number goes on across this place. */
const isInsideToken = (text: string, at: number): boolean =>
  at > 0 && JOINED.test(text.slice(at - 1, at + 1));

function counts(text: string, at: number, length: number): boolean {
  if (length >= SHORTEST_ANYWHERE) return true;
  if (isInsideToken(text, at + length)) return false;
  return !isInsideToken(text, at) || ENDS_IN_ESCAPE.test(text.slice(Math.max(0, at - 6), at));
}

/**
 * Finds any of many texts in one pass. A regular expression would try each text at each place, and a
 * fan-out can bring thousands.
 */
export class TextFinder {
  private readonly texts: Set<string>;
  private readonly long: string[] = [];
  /** By a text's opening characters: the lengths of those that begin so, longest first. */
  private readonly lengths = new Map<string, number[]>();

  /** No text is shorter than `opening`. */
  constructor(
    texts: readonly string[],
    private readonly opening: number,
  ) {
    this.texts = new Set(texts.toSorted((a, b) => b.length - a.length));
    for (const text of this.texts) {
      const lengths = this.lengths.get(text.slice(0, opening)) ?? [];
      if (text.length > LONGEST_LOOKED_UP) this.long.push(text);
      else if (lengths.at(-1) !== text.length) {
        this.lengths.set(text.slice(0, opening), [...lengths, text.length]);
      }
    }
  }

  /** Where several begin at one place, the longest is replaced. */
  replaceIn(whole: string, mark: string): string {
    const text = this.long.reduce((rest, long) => rest.replaceAll(long, mark), whole);
    let [replaced, copied] = ['', 0];
    for (let at = 0; at < text.length; at = Math.max(at + 1, copied)) {
      const lengths = this.lengths.get(text.slice(at, at + this.opening));
      const length = lengths?.find(
        (each) =>
          this.texts.has(text.slice(at, at + each)) &&
          counts(text, at, Math.min(each, text.length - at)),
      );
      if (length === undefined) continue;
      replaced += text.slice(copied, at) + mark;
      copied = at + length;
    }
    return replaced + text.slice(copied);
  }
}
