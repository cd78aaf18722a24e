import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TextFinder } from './text-finder';

const letters = (limits) => fc.string({ unit: fc.constantFrom('a', 'b', '-'), ...limits });

/** A short text may not go on a word at either of its ends. */
const patternOf = (text) =>
  text.length >= 8 ? text : text.replace(/^\w/, '\\b$&').replace(/\w$/, '$&\\b');

test('it replaces what a search for each text, longest first, would', () => {
  const texts = fc.array(letters({ minLength: 2, maxLength: 9 }), { minLength: 1 });
  fc.assert(
    fc.property(texts, letters({ maxLength: 30, size: 'max' }), (sought, text) => {
      const longestFirst = sought.toSorted((a, b) => b.length - a.length);
      const pattern = new RegExp(longestFirst.map(patternOf).join('|'), 'g');
      expect(new TextFinder(sought, 2).replaceIn(text, '_')).toBe(text.replace(pattern, '_'));
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test.each([
  ['Anna', 'Annabelle, Anna, Annaé', 'Annabelle, _, Annaé'],
  ['2500', 'DE1250007 12500.5 (2500)', 'DE1250007 12500.5 (_)'],
  ['Anna', 'to\\nAnna to%20Anna', 'to\\n_ to%20_'],
  ['山田太郎', '山田太郎様', '_様'],
  ['1234567', 'DE1234567', 'DE1234567'],
  ['12345678', 'DE0123456789', 'DE0_9'],
])('%s in "%s" gives "%s"', (sought, text, replaced) => {
  expect(new TextFinder([sought], 4).replaceIn(text, '_')).toBe(replaced);
});

test('a very long text goes whole, though a short one opens it', () => {
  const long = 'abcd'.repeat(1000);
  expect(new TextFinder(['abcd', long], 4).replaceIn(`<${long}> abcd`, '_')).toBe('<_> _');
});
