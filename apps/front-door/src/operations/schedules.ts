import { randomUUID } from 'node:crypto';
import { RunView, ScheduleList, ScheduleView } from '@interlock/api';
import { convert } from '@interlock/messages';
import * as z from 'zod';
import { Name } from '../text-schemas';
import { ViewAnswer } from './answer';
import { SAFE } from './backends';
import { DEFAULT_WAIT_SECONDS, WaitToRest } from './fields';
import { unary, type UnaryOperation } from './operation';
import { runCallerOf } from './run-caller';
import { waitForRun } from './wait-for-run';

export const listSchedules = unary({
  summary: 'List the schedules',
  rpc: 'ScheduleService/ListSchedules',
  method: 'GET',
  path: '/v1/schedules',
  roles: ['operator', 'publisher', 'auditor'],
  request: z.strictObject({}),
  reply: ScheduleList,
  async answer(_, call) {
    const list = await call.backends.runtime.listSchedules({ caller: runCallerOf(call) }, SAFE);
    return new ViewAnswer(convert.scheduleList, list);
  },
});

const pauseOperation = (
  verb: 'pause' | 'resume',
  spec: Pick<UnaryOperation, 'summary' | 'rpc'>,
): UnaryOperation =>
  unary({
    ...spec,
    method: 'POST',
    path: `/v1/schedules/{schedule_id}/${verb}`,
    roles: ['operator'],
    request: z.strictObject({ schedule_id: Name }),
    reply: ScheduleView,
    async answer({ schedule_id }, call) {
      const request = { caller: runCallerOf(call), scheduleId: schedule_id };
      const reply = await call.backends.runtime[`${verb}Schedule`](request, SAFE);
      return new ViewAnswer(convert.schedule, reply);
    },
  });

export const pauseSchedule = pauseOperation('pause', {
  summary: 'Stop a schedule from starting runs',
  rpc: 'ScheduleService/PauseSchedule',
});

export const resumeSchedule = pauseOperation('resume', {
  summary: "End a schedule's pause",
  rpc: 'ScheduleService/ResumeSchedule',
});

export const triggerSchedule = unary({
  summary: "Start a schedule's run now",
  rpc: 'ScheduleService/TriggerSchedule',
  method: 'POST',
  path: '/v1/schedules/{schedule_id}/trigger',
  roles: ['operator'],
  request: z.strictObject({
    schedule_id: Name,
    idempotency_key: Name.optional().describe('The same key gives the same run.'),
    wait: WaitToRest,
  }),
  reply: RunView,
  answer({ schedule_id, idempotency_key = randomUUID(), wait = DEFAULT_WAIT_SECONDS }, call) {
    const request = { scheduleId: schedule_id, idempotencyKey: idempotency_key };
    return waitForRun(call, wait, (caller, waitMs) =>
      call.backends.runtime.triggerSchedule({ caller, waitMs, ...request }, SAFE),
    );
  },
});
