import type { Metadata } from '@grpc/grpc-js';
import { convert } from '@interlock/messages';
import type { internal } from '@interlock/proto';
import { callSignal, type GrpcCall } from '@interlock/service';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { type FoundRun, isLoaded } from '../access/found-run';
import { type Requester, requesterOf } from '../access/request-fields';
import { RunAccess } from '../access/run-access';
import { LongPolls } from '../watcher/long-polls';
import { Interventions } from './interventions';
import { Starts } from './starts';

/** The calls that answer with one run, after waiting for it to rest if the caller asks. */
@Controller()
export class RunsController {
  constructor(
    @Inject(LongPolls) private readonly longPolls: LongPolls,
    @Inject(RunAccess) private readonly access: RunAccess,
    @Inject(Starts) private readonly starts: Starts,
    @Inject(Interventions) private readonly interventions: Interventions,
  ) {}

  @GrpcMethod('RuntimeService')
  async startRun(
    request: internal.StartRunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const requester = requesterOf(request);
    const run = await this.starts.start(requester, request);
    return this.reply(run, requester, request.waitMs, call);
  }

  @GrpcMethod('RuntimeService')
  async getRun(
    request: internal.RunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const requester = requesterOf(request);
    const run = await this.access.find(requester, request.runId);
    return this.reply(run, requester, request.waitMs, call);
  }

  @GrpcMethod('RuntimeService')
  async submitMove(
    request: internal.SubmitMoveRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const requester = requesterOf(request);
    const run = await this.interventions.move(requester, request);
    return this.reply(run, requester, request.waitMs, call);
  }

  @GrpcMethod('RuntimeService')
  async cancelRun(
    request: internal.RunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const requester = requesterOf(request);
    const run = await this.interventions.cancel(requester, request.runId);
    return this.reply(run, requester, request.waitMs, call);
  }

  @GrpcMethod('RuntimeService')
  async resumeRun(
    request: internal.RunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const requester = requesterOf(request);
    const run = await this.interventions.resume(requester, request.runId);
    return this.reply(run, requester, request.waitMs, call);
  }

  private async reply(
    found: FoundRun,
    { caller }: Requester,
    waitMs: number,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const waits = isLoaded(found) && waitMs > 0;
    const latest = waits ? await this.longPolls.untilRest(found, waitMs, callSignal(call)) : found;
    return convert.run.toReply(await this.access.view(latest, caller));
  }
}
