import { describe, expect, test } from 'vitest';
import { SystemClock } from '../clock/clock';
import type { Database } from '../database/database';
import { JobQueue } from '../job-queue';
import { nextTick } from './tick-times';

// Reading a cron expression needs no database.
const queue = new JobQueue({} as Database, new SystemClock());

/** The times of day, in UTC, of the ticks in a range. */
function ticks(cron: string, zone: string, from: string, to: string): string[] {
  const found: string[] = [];
  let at = Date.parse(from);
  while ((at = nextTick(queue, { cron, zone }, at)) <= Date.parse(to)) {
    found.push(new Date(at).toISOString().slice(5, 16));
  }
  return found;
}

const NEW_YORK = 'America/New_York';

describe('when the clocks skip from 02:00 to 03:00', () => {
  test('a time of day in the skipped hour ticks an hour later', () => {
    expect(ticks('30 2 * * *', NEW_YORK, '2027-03-13T00:00Z', '2027-03-16T00:00Z')).toEqual([
      '03-13T07:30',
      '03-14T07:30',
      '03-15T06:30',
    ]);
  });

  test('that tick is also found from just after the change', () => {
    expect(ticks('30 2 * * *', NEW_YORK, '2027-03-14T07:10Z', '2027-03-15T00:00Z')).toEqual([
      '03-14T07:30',
    ]);
  });

  test('an hourly schedule stays hourly', () => {
    expect(ticks('0 * * * *', NEW_YORK, '2027-03-14T05:30Z', '2027-03-14T08:30Z')).toEqual([
      '03-14T06:00',
      '03-14T07:00',
      '03-14T08:00',
    ]);
  });
});

describe('when the clocks go back from 02:00 to 01:00', () => {
  test('a time of day in the repeated hour ticks only the first time', () => {
    expect(ticks('30 1 * * *', NEW_YORK, '2027-11-06T00:00Z', '2027-11-09T00:00Z')).toEqual([
      '11-06T05:30',
      '11-07T05:30',
      '11-08T06:30',
    ]);
  });

  test('it does not tick again for a schedule that is resumed in the second hour', () => {
    expect(ticks('30 1 * * *', NEW_YORK, '2027-11-07T06:10Z', '2027-11-08T00:00Z')).toEqual([]);
  });

  test('a schedule for every hour ticks in both', () => {
    expect(ticks('*/30 * * * *', NEW_YORK, '2027-11-07T04:45Z', '2027-11-07T07:15Z')).toEqual([
      '11-07T05:00',
      '11-07T05:30',
      '11-07T06:00',
      '11-07T06:30',
      '11-07T07:00',
    ]);
  });
});

test.each([
  ['30 2 * * *', 'Europe/Berlin'],
  ['30 0 * * *', 'America/Havana'],
  ['0 0 * * *', 'America/Santiago'],
  ['30 23 * * *', 'America/Santiago'],
  ['15 2 * * *', 'Australia/Lord_Howe'],
  ['45 1 * * *', 'Australia/Lord_Howe'],
])('"%s" in %s ticks once on each day of a year', (cron, zone) => {
  expect(ticks(cron, zone, '2027-01-01T12:00Z', '2028-01-01T12:00Z')).toHaveLength(365);
});
