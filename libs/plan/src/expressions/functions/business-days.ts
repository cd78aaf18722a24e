import type { Expr, Expr_Call } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import type { Calendar } from '../../calendar';
import { spend, spendOnce } from '../budget';
import { fail } from '../expression-error';
import { walk } from '../syntax';
import { MILLISECOND, Timestamp } from '../values/time';
import { asWhole, type Value, wrongType } from '../values/value';
import { DAY, offsetIn, timeOfClock } from './time-zones';

export const BUSINESS_DAYS = 'business_days';

/** The name is a literal, so that a plan can hold every calendar that its expressions need. */
export function calendarNamedBy({ target, args }: Expr_Call): string {
  const name = target || args.length !== 3 ? undefined : args[2]?.exprKind;
  const constant = name?.case === 'constExpr' ? name.value.constantKind : undefined;
  return constant?.case === 'stringValue'
    ? constant.value
    : fail(`write ${BUSINESS_DAYS}(timestamp, days, 'calendar'), with the calendar's id in quotes`);
}

export function calendarsOf(root: Expr): string[] {
  const names = new Set<string>();
  walk(root, ({ exprKind: { case: kind, value } }) => {
    if (kind === 'callExpr' && value.function === BUSINESS_DAYS) names.add(calendarNamedBy(value));
  });
  return [...names];
}

/** Days are counted from 1 January 1970, which was a Thursday. */
const dayOf = (date: string): number => Date.parse(`${date}T00:00:00Z`) / DAY;
const weekdayOf = (day: number): number => ((((day + 3) % 7) + 7) % 7) + 1;

const holidayDays = new WeakMap<Calendar, ReadonlySet<number>>();

function businessDayTest(calendar: Calendar): (day: number) => boolean {
  const { id, weekend, holidays, through } = calendar;
  spendOnce(`calendar ${id}`, () => 10 * holidays.length);
  const closed = holidayDays.get(calendar) ?? new Set(holidays.map(dayOf));
  holidayDays.set(calendar, closed);
  const last = through === undefined ? Infinity : dayOf(through);
  return (day) => {
    spend(2);
    if (weekend.includes(weekdayOf(day))) return false;
    if (day > last) {
      fail(
        `the calendar "${id}" ends on ${through}; add later holidays to it, and move \`through\``,
      );
    }
    return !closed.has(day);
  };
}

/**
 * The same time of day in the calendar's zone, `count` business days after the start's date. That date
 * is never counted. A count of 0 gives the first business day that is not before it.
 */
export function addBusinessDays(start: Value, count: Value, calendar: Calendar): Timestamp {
  if (!(start instanceof Timestamp)) return wrongType('a timestamp', start);
  const days = Number(asWhole(count));
  spend(30);
  const time = start.count(MILLISECOND);
  const clock = Number(time) + offsetIn(calendar.zone, Number(time));
  const first = Math.floor(clock / DAY);
  const isBusinessDay = businessDayTest(calendar);
  if (days === 0 && isBusinessDay(first)) return start;

  let day = first;
  for (let left = Math.abs(days) || 1; left > 0;) {
    day += days < 0 ? -1 : 1;
    if (isBusinessDay(day)) left -= 1;
  }
  const end = timeOfClock(calendar.zone, clock + (day - first) * DAY);
  return new Timestamp(start.nanos + (BigInt(end) - time) * MILLISECOND);
}
