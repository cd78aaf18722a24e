import type { Metadata } from '@grpc/grpc-js';
import { convert } from '@interlock/messages';
import type { internal } from '@interlock/proto';
import type { GrpcCall } from '@interlock/service';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { requesterOf } from '../access/request-fields';
import { RunAccess } from '../access/run-access';
import { RunReplies } from '../api/run-replies';
import { Schedules } from './schedules';

@Controller()
export class SchedulesController {
  constructor(
    @Inject(RunAccess) private readonly access: RunAccess,
    @Inject(RunReplies) private readonly replies: RunReplies,
    @Inject(Schedules) private readonly schedules: Schedules,
  ) {}

  @GrpcMethod('RuntimeService')
  async listSchedules(request: internal.ListSchedulesRequest): Promise<internal.ScheduleListReply> {
    return convert.scheduleList.toReply(await this.schedules.list(requesterOf(request).namespace));
  }

  @GrpcMethod('RuntimeService')
  async pauseSchedule(request: internal.ScheduleRequest): Promise<internal.ScheduleReply> {
    const view = await this.schedules.pause(requesterOf(request), request.scheduleId);
    return convert.schedule.toReply(view);
  }

  @GrpcMethod('RuntimeService')
  async resumeSchedule(request: internal.ScheduleRequest): Promise<internal.ScheduleReply> {
    const view = await this.schedules.resume(requesterOf(request), request.scheduleId);
    return convert.schedule.toReply(view);
  }

  @GrpcMethod('RuntimeService')
  async triggerSchedule(
    request: internal.TriggerScheduleRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const requester = requesterOf(request);
    const id = await this.schedules.trigger(requester, request.scheduleId, request.idempotencyKey);
    return this.replies.reply(
      await this.access.find(requester, id),
      requester,
      request.waitMs,
      call,
    );
  }
}
