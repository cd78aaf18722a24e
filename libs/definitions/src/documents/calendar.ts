import type { Calendar } from '@interlock/plan';
import * as z from 'zod';
import { textField } from '../yaml/fields';
import { Description, Id, Zone } from './terms';

const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

/** 1 for Monday to 7 for Sunday, or 0 for text that names no day. */
const dayNumberOf = (text: string): number =>
  DAYS.findIndex((day, index) =>
    [day, day.slice(0, 3), String(index + 1)].includes(text.toLowerCase()),
  ) + 1;

const Day = textField(
  z.string().refine(dayNumberOf, 'must be a day of the week, such as saturday'),
).meta({ type: ['string', 'integer'], examples: DAYS });

const CalendarDate = textField(
  z.string().regex(z.regexes.date, 'must be a date that exists, written as 2027-01-18'),
);

export const CalendarDocument = z
  .strictObject({
    calendar: Id.describe('The days that `business_days` counts.'),
    description: Description,
    zone: Zone.describe('The time zone of its dates.'),
    weekend: z
      .array(Day)
      .refine((days) => new Set(days.map(dayNumberOf)).size < 7, 'must leave a business day')
      .optional()
      .describe('Defaults to saturday and sunday.'),
    holidays: z.array(CalendarDate).max(10_000).optional(),
    through: CalendarDate.optional().describe('The last date for which the holidays are known.'),
  })
  .superRefine(({ holidays = [], through }, context) => {
    holidays.forEach((date, index) => {
      if (through === undefined || date <= through) return;
      const message = `is after "through" (${through}), so it would never count; move "through"`;
      context.addIssue({ code: 'custom', path: ['holidays', index], message });
    });
  });
export type CalendarDocument = z.infer<typeof CalendarDocument>;

export function calendarOf(written: CalendarDocument): Calendar {
  const { calendar: id, zone, weekend = ['saturday', 'sunday'], holidays = [], through } = written;
  return {
    id,
    zone,
    weekend: [...new Set(weekend.map(dayNumberOf))].sort(),
    holidays: [...new Set(holidays)].sort(),
    through,
  };
}
