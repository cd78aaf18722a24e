import { expect, test } from 'vitest';
import { duration } from './durations';

test.each([
  [0, '0 ms'],
  [1290, '1.2 s'],
  [59_999, '59.9 s'],
  [3_600_000, '1 h'],
  [2 * 86_400_000 - 1, '1 d 23 h'],
])('%i ms reads as %s', (ms, text) => expect(duration(ms)).toBe(text));
