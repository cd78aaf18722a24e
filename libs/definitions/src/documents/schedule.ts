import { CronExpressionParser } from 'cron-parser';
import * as z from 'zod';
import { durationField, textField } from '../yaml/fields';
import { Inputs } from './inputs';
import { Description, Id, Zone } from './terms';

/** A check has no clock, so it tries a schedule on its first tick after this time. */
const SAMPLE_START = '2030-01-01T00:00:00Z';

/**
 * One time at which the cron ticks, in milliseconds. Throws if it has none. It is read in UTC, because
 * the parser also throws around the clock changes of some zones.
 */
export const sampleTick = (cron: string): number =>
  CronExpressionParser.parse(cron, { tz: 'UTC', currentDate: SAMPLE_START }).next().getTime();

function cronProblem(cron: string): string | undefined {
  if (cron.length > 1000) return 'must have at most 1,000 characters';
  if (cron.trim().split(/\s+/).length !== 5) {
    return "must have five fields (minute, hour, day, month and weekday), such as '0 2 * * *'";
  }
  // The parser gives `H` a new random value each time, so replicas would disagree about the ticks.
  if (/\bH\b/i.test(cron)) return 'must not use H; write a number';
  try {
    sampleTick(cron);
    return undefined;
  } catch (error) {
    return `is not a cron expression that ever ticks: ${(error as Error).message}`;
  }
}

const Cron = textField(
  z.string().superRefine((cron, context) => {
    const problem = cronProblem(cron);
    if (problem) context.addIssue(problem);
  }),
);

export const ScheduleDocument = z.strictObject({
  schedule: Id.describe('Starts a route at set times.'),
  description: Description,
  route_id: Id,
  cron: Cron.describe('Minute, hour, day, month and weekday.'),
  zone: Zone.describe('The time zone in which `cron` is read.'),
  goal: Inputs.default({}).describe("The goal's fields, each an expression over `scheduled_at`."),
  overlap: z
    .enum(['skip', 'allow'])
    .default('skip')
    .describe('What a tick does while an earlier run has not ended.'),
  catch_up: durationField('1m', '30d')
    .default('1h')
    .describe('How late a tick may still start its run.'),
});
export type ScheduleDocument = z.infer<typeof ScheduleDocument>;
