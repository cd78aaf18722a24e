import { expect, test } from 'vitest';
import { Holdings } from './holdings';

function fill(holdings: Holdings, route: string, bytes = 0) {
  let runs = 0;
  for (; holdings.hasRoomFor(route); runs++) {
    holdings.add({ id: '', retryCount: 0, route, bytes, confirmedAt: 0 });
  }
  return runs;
}

test('one route can fill the limit, others keep a share, and the total stays within twice the limit', () => {
  const holdings = new Holdings(32);
  const taken = Array.from({ length: 20 }, (_, n) => fill(holdings, `route-${n}`));
  expect(taken).toEqual([32, ...Array(16).fill(2), 0, 0, 0]);
  expect(holdings.room().jobs).toBe(0);
});

test('large runs fill a replica by their size, and shut out only their own route', () => {
  const holdings = new Holdings(1000);
  expect(fill(holdings, 'large', 2 ** 30)).toBe(1);
  expect(holdings.room().fullRoutes).toEqual(['large']);
  expect([holdings.canLoad('large'), holdings.canLoad('small')]).toEqual([false, true]);
  expect(fill(holdings, 'small')).toBe(63);
});
