import { expect, onTestFinished, test, vi } from 'vitest';
import { LONGEST_WAIT_MS, readRetryAfter } from './retry-after';

const NOW = Date.parse('2030-01-01T00:00:00Z');

test.each<[string | string[], number | undefined]>([
  ['2', 2000],
  ['0', 0],
  ['0.25 ', 250],
  ['1798761600', 1_798_761_600_000],
  ['9'.repeat(400), LONGEST_WAIT_MS],
  [['1', '3'], 3000],
  ['Tue, 01 Jan 2030 00:00:05 GMT', 5000],
  ['Tuesday, 01-Jan-30 00:00:05 GMT', 5000],
  ['Tue Jan  1 00:00:05 2030', 5000],
  ['Mon, 31 Dec 2029 00:00:05 GMT', 0],
  ['Tue, 41 Jan 2030 00:00:05 GMT', undefined],
  ['', undefined],
  ['-5', undefined],
  ['1e9', undefined],
  ['wait 2099', undefined],
])('Retry-After: %j asks for %s ms, in any time zone', (value, ms) => {
  vi.stubEnv('TZ', 'America/New_York');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(readRetryAfter({ 'retry-after': value as string }, NOW)).toBe(ms);
});

test.each([
  ['1500.5', 1501],
  ['soon', 2000],
  ['-1', 2000],
])('retry-after-ms: %s beside Retry-After: 2 asks for %i ms', (value, ms) => {
  expect(readRetryAfter({ 'retry-after-ms': value, 'retry-after': '2' }, NOW)).toBe(ms);
});

test("a date is counted from the server's own clock", () => {
  const date = 'Tue, 01 Jan 2030 03:00:00 GMT';
  expect(readRetryAfter({ date, 'retry-after': 'Tue, 01 Jan 2030 03:00:05 GMT' }, NOW)).toBe(5000);
});
