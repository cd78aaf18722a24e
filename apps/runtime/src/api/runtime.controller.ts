import type { Metadata } from '@grpc/grpc-js';
import { ALGORITHM } from '@interlock/history';
import type { Caller } from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { callSignal, type GrpcCall, ServiceError, type Sparse } from '@interlock/service';
import { viewGoal, viewOutput } from '@interlock/views';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { Erasures } from '../audit/erasures';
import { Exports } from '../audit/exports';
import { Replays } from '../audit/replays';
import { Histories } from './histories';
import { Interventions } from './interventions';
import { Listings } from './listings';
import { callerOf } from './request-fields';
import { isWhole, type Sight, Sights } from './sights';
import { Starts } from './starts';
import { Unfinished } from './unfinished-runs';

const SERVICE = 'RuntimeService';

@Controller()
export class RuntimeController {
  constructor(
    @Inject(Starts) private readonly starts: Starts,
    @Inject(Sights) private readonly sights: Sights,
    @Inject(Listings) private readonly listings: Listings,
    @Inject(Interventions) private readonly interventions: Interventions,
    @Inject(Histories) private readonly histories: Histories,
    @Inject(Exports) private readonly exports: Exports,
    @Inject(Erasures) private readonly erasures: Erasures,
    @Inject(Replays) private readonly replays: Replays,
    @Inject(Unfinished) private readonly unfinished: Unfinished,
  ) {}

  @GrpcMethod(SERVICE)
  async startRun(
    request: internal.StartRunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    return this.atRest(await this.starts.start(request), request, call);
  }

  @GrpcMethod(SERVICE)
  async getRun(
    request: internal.RunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    return this.atRest(await this.sights.find(request.runId, callerOf(request)), request, call);
  }

  @GrpcMethod(SERVICE)
  async submitMove(
    request: internal.SubmitMoveRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    return this.atRest(await this.interventions.move(request, callerOf(request)), request, call);
  }

  @GrpcMethod(SERVICE)
  async cancelRun(
    request: internal.RunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const run = await this.interventions.cancel(request.runId, callerOf(request));
    return this.atRest(run, request, call);
  }

  @GrpcMethod(SERVICE)
  async resumeRun(
    request: internal.RunRequest,
    _: Metadata,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const run = await this.interventions.resume(request.runId, callerOf(request));
    return this.atRest(run, request, call);
  }

  @GrpcMethod(SERVICE)
  async listRuns(request: internal.ListRunsRequest): Promise<internal.RuntimeJson> {
    return { json: writeJson(await this.listings.list(request)) };
  }

  @GrpcMethod(SERVICE)
  watchRun(
    request: internal.WatchRunRequest,
    _: Metadata,
    call: GrpcCall,
  ): AsyncGenerator<Sparse<internal.RunUpdate>> {
    return this.histories.watch(request, callSignal(call));
  }

  @GrpcMethod(SERVICE)
  async listEvents(request: internal.HistoryRequest): Promise<internal.RuntimeJson> {
    return { json: writeJson(await this.histories.events(request)) };
  }

  @GrpcMethod(SERVICE)
  async getTimeline(request: internal.HistoryRequest): Promise<internal.RuntimeJson> {
    return { json: writeJson(await this.histories.timeline(request)) };
  }

  @GrpcMethod(SERVICE)
  async getTimelineEntry(request: internal.HistoryRequest): Promise<internal.RuntimeJson> {
    return { json: writeJson(await this.histories.wholeEntry(request)) };
  }

  @GrpcMethod(SERVICE)
  async getOutput(request: internal.GetOutputRequest): Promise<internal.RuntimeJson> {
    const caller = callerOf(request);
    const sight = await this.sights.find(request.runId, caller);
    const json = isWhole(sight) && viewOutput(sight.run, caller, request.name);
    if (!json) throw new ServiceError('NOT_FOUND', 'This run has no such output.');
    return { json };
  }

  @GrpcMethod(SERVICE)
  async getGoal(request: internal.RunRequest): Promise<internal.RuntimeJson> {
    const caller = callerOf(request);
    const sight = await this.sights.find(request.runId, caller);
    const json = isWhole(sight) && viewGoal(sight.run, caller);
    if (!json) throw new ServiceError('NOT_FOUND', "This run's goal is private or was erased.");
    return { json };
  }

  @GrpcMethod(SERVICE)
  async *exportRun(request: internal.RunRequest): AsyncGenerator<internal.RuntimeJson> {
    for await (const json of this.exports.export(request.runId, callerOf(request))) yield { json };
  }

  @GrpcMethod(SERVICE)
  async eraseRun(request: internal.RunRequest): Promise<internal.RunReply> {
    const caller = callerOf(request);
    return this.replyOf(await this.erasures.erase(request.runId, caller), caller);
  }

  @GrpcMethod(SERVICE)
  getAuditKey(): internal.RuntimeJson {
    const { id, publicPem } = this.exports.key;
    return { json: writeJson({ algorithm: ALGORITHM, key_id: id, public_key: publicPem }) };
  }

  @GrpcMethod(SERVICE)
  async *replayRoute(request: internal.ReplayRouteRequest): AsyncGenerator<internal.RuntimeJson> {
    for await (const line of this.replays.replay(request)) yield { json: writeJson(line) };
  }

  @GrpcMethod(SERVICE)
  async countUnfinishedRuns(request: internal.Tightening): Promise<internal.RuntimeJson> {
    return { json: writeJson(await this.unfinished.lacking(request)) };
  }

  private async atRest(
    sight: Sight,
    request: Pick<internal.RunRequest, 'caller' | 'waitMs'>,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const waits = isWhole(sight) && request.waitMs > 0;
    const latest = waits
      ? await this.sights.atRest(sight, request.waitMs, callSignal(call))
      : sight;
    return this.replyOf(latest, callerOf(request));
  }

  private async replyOf(sight: Sight, caller: Caller): Promise<internal.RunReply> {
    const view = await this.sights.view(sight, caller);
    return { json: writeJson(view), runId: view.run_id, status: view.status };
  }
}
