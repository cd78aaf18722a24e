import { expect, test } from 'vitest';
import { Leases } from './leases';

const withLimit = (concurrency: number) => new Leases({ runtime: { concurrency } as any });

function fill(leases: Leases, route: string, bytes = 0) {
  let runs = 0;
  for (; leases.hasRoomFor(route); runs++) {
    leases.add({ jobId: '', attempt: 0, routeKey: route, bytes, confirmedAt: 0 });
  }
  return runs;
}

test('one route can fill the limit, others keep a share, and the total stays within twice the limit', () => {
  const leases = withLimit(32);
  const taken = Array.from({ length: 20 }, (_, n) => fill(leases, `route-${n}`));
  expect(taken).toEqual([32, ...Array(16).fill(2), 0, 0, 0]);
  expect(leases.room().jobs).toBe(0);
});

test('large runs fill a replica by their size, and shut out only their own route', () => {
  const leases = withLimit(1000);
  expect(fill(leases, 'large', 2 ** 30)).toBe(1);
  expect(leases.room().fullRoutes).toEqual(['large']);
  expect([leases.canLoad('large'), leases.canLoad('small')]).toEqual([false, true]);
  expect(fill(leases, 'small')).toBe(63);
});
