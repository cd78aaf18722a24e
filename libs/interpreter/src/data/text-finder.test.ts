import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TextFinder } from './text-finder';

const letters = (limits) => fc.string({ unit: fc.constantFrom('a', 'b', 'c'), ...limits });

test('it replaces what a search for each text, longest first, would', () => {
  const texts = fc.array(letters({ minLength: 2, maxLength: 5 }), { minLength: 1 });
  fc.assert(
    fc.property(texts, letters({ maxLength: 30, size: 'max' }), (sought, text) => {
      const pattern = new RegExp(sought.toSorted((a, b) => b.length - a.length).join('|'), 'g');
      expect(new TextFinder(sought, 2).replaceIn(text, '_')).toBe(text.replace(pattern, '_'));
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test('a very long text goes whole, though a short one opens it', () => {
  const long = 'abcd'.repeat(1000);
  expect(new TextFinder(['abcd', long], 4).replaceIn(`<${long}> abcd`, '_')).toBe('<_> _');
});
