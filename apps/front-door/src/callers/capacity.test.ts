import { expect, test } from 'vitest';
import { Capacity, type Reservation } from './capacity';

const MIB = 2 ** 20;
const newCapacity = () =>
  new Capacity({ front_door: { open_requests: 5000, buffer_size: 64 * MIB } });
const who = (sub: string, namespace = 'default') => ({ namespace, caller: { sub } });

/** Opens requests until one is refused. Those that are crowded out leave the list. */
function open(
  capacity: Capacity,
  requester,
  { most = Infinity, bytes = 0, waits = false, isUrgent = false } = {},
) {
  const held = new Set<Reservation>();
  for (let count = 0; count < most; count++) {
    let reservation: Reservation | undefined;
    try {
      const own = (reservation = capacity.reserve(requester, isUrgent));
      own.addBytes(bytes);
      held.add(own);
      if (waits) own.onCrowdedOut(() => held.delete(own) && own.release());
    } catch (error: any) {
      expect(error.code).toBe('OVERLOADED');
      reservation?.release();
      break;
    }
  }
  return held;
}

test('a lone caller gets nine tenths, and then still cancels', () => {
  const capacity = newCapacity();
  expect(open(capacity, who('a')).size).toBe(4500);
  expect(open(capacity, who('a'), { isUrgent: true }).size).toBeGreaterThan(100);
});

test('moves get in however many callers are refused, and the limit holds', () => {
  const capacity = newCapacity();
  let total = 0;
  for (let n = 0; n < 100; n++) total += open(capacity, who(`caller-${n}`, `team${n % 5}`)).size;
  expect(() => capacity.reserve(who('newcomer'))).toThrow('front_door.open_requests');
  for (let n = 0; n < 100; n++)
    total += open(capacity, who(`approver-${n}`), { isUrgent: true }).size;
  expect(total).toBe(5000);
});

test('callers who all want streams end up with equal shares', () => {
  const capacity = newCapacity();
  const [first, second] = ['a', 'b'].map((sub) => open(capacity, who(sub), { waits: true }));
  expect(Math.abs(first!.size - second!.size)).toBeLessThan(100);
  expect(first!.size + second!.size).toBeGreaterThan(4500);
});

test("a caller with many moves open takes their room from another's streams", () => {
  const capacity = newCapacity();
  for (let n = 0; n < 20; n++) open(capacity, who(`caller-${n}`), { most: 1 });
  const streams = open(capacity, who('watcher'), { waits: true });
  const moves = open(capacity, who('approver'), { isUrgent: true });
  expect(Math.abs(moves.size - streams.size)).toBeLessThan(2);
  expect(moves.size).toBeGreaterThan(2250);
  expect(open(capacity, who('another'), { isUrgent: true, most: 1 }).size).toBe(1);
});

test('a namespace with 100 callers gets no more streams than one with a single caller', () => {
  const capacity = newCapacity();
  const many = Array.from({ length: 100 }, (_, n) =>
    open(capacity, who(`caller-${n}`, 'many'), { waits: true, most: 50 }),
  );
  const few = open(capacity, who('caller', 'few'), { waits: true });
  expect(few.size / many.reduce((sum, { size }) => sum + size, 0)).toBeGreaterThan(0.9);
});

test('a namespace of countless callers leaves room for another namespace', () => {
  const capacity = newCapacity();
  for (let n = 0; n < 6000; n++) open(capacity, who(`caller-${n}`, 'many'), { most: 1 });
  expect(open(capacity, who('caller', 'few')).size).toBeGreaterThan(50);
});

test("one caller's bodies leave room for another's largest goal", () => {
  const capacity = newCapacity();
  expect(open(capacity, who('a'), { bytes: MIB }).size).toBe(51);
  expect(open(capacity, who('b'), { bytes: 4.5 * MIB }).size).toBe(1);
  expect(open(capacity, who('a'), { bytes: MIB, isUrgent: true }).size).toBeGreaterThan(0);
});

test('a request that turns out not to be urgent is refused like any other, and frees all', () => {
  const capacity = newCapacity();
  const held = open(capacity, who('a'));
  const unread = capacity.reserve(who('a'), true);
  expect(() => unread.loseUrgency()).toThrow('front_door.open_requests');
  for (const reservation of [unread, ...held]) reservation.release();
  expect(open(capacity, who('a')).size).toBe(4500);
});
