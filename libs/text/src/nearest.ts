import { distance } from 'fastest-levenshtein';
import { quoted } from './quoted';

const LONGEST_WORD = 200;

/** Comparing sorted letters lets two swapped letters count as one typo. */
const letters = (word: string): string => [...word].sort().join('');

/** The known word that `word` is most likely a typo of, if any is close. */
export function nearest(word: string, known: Iterable<string>): string | undefined {
  if (word.length > LONGEST_WORD) return undefined;
  const typed = word.toLowerCase();
  let best: string | undefined;
  let least = Math.max(1, Math.floor(word.length / 3)) + 1;
  for (const candidate of known) {
    if (Math.abs(candidate.length - typed.length) >= least) continue;
    const lower = candidate.toLowerCase();
    let edits = distance(typed, lower);
    if (edits === 2 && letters(typed) === letters(lower)) edits = 1;
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** The end of a message about an unknown word: the one that was likely meant, else all there are. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const words = [...known];
  const match = nearest(word, words) ?? words.find((known) => known.startsWith(`${word}_`));
  if (match !== undefined) return `; did you mean ${quoted(match)}?`;
  if (words.length === 0 || words.length > 25) return '';
  return `; the choices are ${words.map(quoted).join(', ')}`;
}
