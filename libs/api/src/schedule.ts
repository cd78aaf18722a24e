import * as z from 'zod';
import { FailureView } from './run';
import { Timestamp } from './user-json';

/** What a schedule did at one of its times. */
export const ScheduleTick = z.object({
  scheduled_at: Timestamp,
  outcome: z
    .enum(['started', 'skipped', 'missed', 'failed'])
    .describe('`skipped`: an earlier run had not ended. `missed`: later than `catch_up`.'),
  run_id: z.string().optional(),
  failure: FailureView.optional().describe('Why the start was refused.'),
});
export type ScheduleTick = z.infer<typeof ScheduleTick>;

export const ScheduleView = z.object({
  schedule_id: z.string(),
  version: z.int(),
  description: z.string().optional(),
  route_id: z.string(),
  cron: z.string(),
  zone: z.string(),
  overlap: z.enum(['skip', 'allow']),
  catch_up_ms: z.number().describe('How late a tick may still start its run.'),
  applied_by: z.array(z.string()).describe('They are barred from the gates of its runs.'),
  paused: z.boolean(),
  paused_by: z.string().optional(),
  next_at: Timestamp.optional().describe('Absent during a pause.'),
  last_tick: ScheduleTick.optional(),
});
export type ScheduleView = z.infer<typeof ScheduleView>;

export const ScheduleList = z.object({ schedules: z.array(ScheduleView) });
export type ScheduleList = z.infer<typeof ScheduleList>;
