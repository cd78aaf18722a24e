import { expect, test } from 'vitest';
import { groupAttempts } from './group-attempts';

test('retries join their own item of a fan-out, and a second visit stands alone', () => {
  const sent = (call, index, attempt) => ({ type: 'call_sent', step: 'pay', call, index, attempt });
  const ended = (call) => ({ type: 'call_ended', call });
  const entries = [
    ...[sent(1, 0, 1), sent(2, 1, 1), ended(2), ended(1), sent(3, 0, 2), ended(3)],
    ...[{ type: 'moved' }, sent(4, 0, 1)],
  ].map((entry, seq) => ({ ...entry, seq }));

  const shape = groupAttempts(entries).map(({ attempts }) =>
    attempts.map(({ start, end }) => `${start.seq}-${end?.seq}`),
  );
  expect(shape).toEqual([['0-3', '4-5'], ['1-2'], [], ['7-undefined']]);
});
