import { JsonNode, writeJson } from '@interlock/json';
import { afterEach, expect, it, vi } from 'vitest';
import { compileExpression, evaluate } from '../compile-expression';

const calendars = [
  {
    id: 'us',
    zone: 'America/New_York',
    weekend: [6, 7],
    holidays: ['2027-01-01', '2027-01-18'],
    through: '2027-12-31',
  },
  { id: 'daily', zone: 'America/New_York', weekend: [], holidays: [] },
  { id: 'egypt', zone: 'Africa/Cairo', weekend: [5, 6], holidays: [] },
  { id: 'howe', zone: 'Australia/Lord_Howe', weekend: [], holidays: [] },
  { id: 'never', zone: 'UTC', weekend: [1, 2, 3, 4, 5, 6, 7], holidays: [] },
];
const scope = { goal: new JsonNode(writeJson({ days: 2 })), outputs: new Map(), calendars };
const add = (start, days, calendar = 'us') =>
  JSON.parse(evaluate(`business_days(timestamp('${start}'), ${days}, '${calendar}')`, scope));

afterEach(() => vi.unstubAllEnvs());

it.each([
  ['skips a weekend', '2027-01-08T15:00:00Z', 1, 'us', '2027-01-11T15:00:00Z'],
  ['skips a holiday', '2027-01-08T15:00:00Z', 10, 'us', '2027-01-25T15:00:00Z'],
  ['counts backwards', '2027-01-19T15:00:00Z', -1, 'us', '2027-01-15T15:00:00Z'],
  ['takes its count from data', '2027-01-04T15:00:00Z', 'goal.days', 'us', '2027-01-06T15:00:00Z'],
  ['reads the date in its zone', '2027-01-08T03:00:00Z', 1, 'us', '2027-01-09T03:00:00Z'],
  ['counts Monday as 1 from Saturday', '2027-01-09T15:00:00Z', 1, 'us', '2027-01-11T15:00:00Z'],
  ['counts Friday as -1 from Sunday', '2027-01-10T15:00:00Z', -1, 'us', '2027-01-08T15:00:00Z'],
  ['stays on a business day for 0', '2027-01-08T15:00:00Z', 0, 'us', '2027-01-08T15:00:00Z'],
  ['leaves a closed day for 0', '2027-01-16T15:00:00Z', 0, 'us', '2027-01-19T15:00:00Z'],
  ['keeps the hour into summer time', '2027-03-12T14:00:00Z', 1, 'us', '2027-03-15T13:00:00Z'],
  ['keeps the hour out of summer time', '2027-11-05T13:00:00Z', 1, 'us', '2027-11-08T14:00:00Z'],
  ['keeps the hour on the day itself', '2027-03-13T14:00:00Z', 1, 'daily', '2027-03-14T13:00:00Z'],
  ['puts a skipped time later', '2027-03-13T07:30:00Z', 1, 'daily', '2027-03-14T07:30:00Z'],
  ['takes the first of a repeat', '2027-11-08T06:30:00Z', -1, 'daily', '2027-11-07T05:30:00Z'],
  ['keeps a repeated time for 0', '2027-11-07T06:30:00Z', 0, 'daily', '2027-11-07T06:30:00Z'],
  ['follows a change of 30 minutes', '2027-10-02T00:00:00Z', 1, 'howe', '2027-10-02T23:30:00Z'],
  ['follows another weekend', '2027-01-07T10:00:00Z', 1, 'egypt', '2027-01-10T10:00:00Z'],
  ['reaches the last known day', '2027-12-30T15:00:00Z', 1, 'us', '2027-12-31T15:00:00Z'],
  [
    'works before 1970',
    '1969-12-26T15:00:00.000000001Z',
    1,
    'us',
    '1969-12-29T15:00:00.000000001Z',
  ],
])('%s, in any host zone', (_, start, days, calendar, end) => {
  for (const zone of ['UTC', 'Pacific/Kiritimati', 'America/Los_Angeles']) {
    vi.stubEnv('TZ', zone);
    expect(add(start, days, calendar)).toBe(end);
  }
});

it.each([
  ['2027-12-31T15:00:00Z', 1],
  ['2028-01-05T15:00:00Z', -10],
  ['2028-01-05T15:00:00Z', 0],
])('does not guess the holidays past its last day, from %s by %d', (start, days) =>
  expect(() => add(start, days)).toThrow('the calendar "us" ends on 2027-12-31'),
);

it.each([
  [`business_days('2027-01-08', 1, 'us')`, 'a timestamp is needed, not string'],
  [`business_days(timestamp(0), 1.5, 'us')`, 'a whole number is needed'],
  [`business_days(timestamp(0), 1, 'uk')`, 'there is no calendar "uk"'],
])('fails %s', (source, message) => expect(() => evaluate(source, scope)).toThrow(message));

it.each([
  ['9223372036854775807', 'daily'],
  ['1', 'never'],
])('stops counting %s days in the calendar "%s" at the budget', (days, calendar) =>
  expect(() => add('2027-01-08T15:00:00Z', days, calendar)).toThrow(
    expect.objectContaining({ code: 'EXPRESSION_TOO_COSTLY' }),
  ),
);

it('lists each calendar that an expression names, once', () => {
  const source = `[1].map(n, business_days(business_days(now, n, 'a'), 1, "b")) + [business_days(now, 2, 'a')]`;
  expect(compileExpression(source).calendars).toEqual(['b', 'a']);
  expect(compileExpression('goal.days').calendars).toEqual([]);
});

it.each([
  'business_days(now, 1, goal.calendar)',
  'business_days(now, 1, 2)',
  'business_days(now, 1)',
  `now.business_days(1, 2, 'us')`,
])('refuses to compile %s', (source) =>
  expect(() => compileExpression(source)).toThrow(
    "write business_days(timestamp, days, 'calendar')",
  ),
);
