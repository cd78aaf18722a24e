import { expect, test } from 'vitest';
import { DEFAULT_NAMESPACE, fromKey, parseNamespace, toKey } from '.';

const cards = parseNamespace('cards');

test('a route of the default namespace is stored under its id', () => {
  expect(toKey({ namespace: DEFAULT_NAMESPACE, id: 'refund' })).toBe('refund');
});

test('an id that looks like a key does not name a route of another namespace', () => {
  const refs = [
    { namespace: DEFAULT_NAMESPACE, id: 'refund' },
    { namespace: DEFAULT_NAMESPACE, id: 'cards/refund' },
    { namespace: DEFAULT_NAMESPACE, id: 'default/refund' },
    { namespace: cards, id: 'refund' },
    { namespace: cards, id: 'cards/refund' },
  ];
  expect(refs.map(toKey).map(fromKey)).toEqual(refs);
});

test.each(['', 'Cards', 'a/b', 'a%', 'a_b'])('%j is not a namespace', (name) => {
  expect(() => parseNamespace(name)).toThrow('is not a namespace');
});
