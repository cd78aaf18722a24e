import { writeJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { CatalogueReader } from './catalogue-reader';
import { Publishing } from './publishing';
import { Standings } from './standings';

const SERVICE = 'HydratorService';

@Controller()
export class HydratorController {
  constructor(
    @Inject(Publishing) private readonly publishing: Publishing,
    @Inject(CatalogueReader) private readonly reader: CatalogueReader,
    @Inject(Standings) private readonly standings: Standings,
  ) {}

  @GrpcMethod(SERVICE)
  async apply(request: internal.ApplyRequest): Promise<internal.ApplyResponse> {
    const { result, tightening } = await this.publishing.apply(request);
    return { resultJson: writeJson(result), tightening };
  }

  @GrpcMethod(SERVICE)
  async activate(request: internal.ActivateRequest): Promise<internal.ActivateResponse> {
    return { routeJson: writeJson(await this.publishing.activate(request)) };
  }

  @GrpcMethod(SERVICE)
  async retire(request: internal.RetireRequest): Promise<internal.RetireResponse> {
    return { resultJson: writeJson(await this.publishing.retire(request)) };
  }

  @GrpcMethod(SERVICE)
  async judgeVersions(
    request: internal.JudgeVersionsRequest,
  ): Promise<internal.JudgeVersionsResponse> {
    return { standings: await this.standings.judge(request) };
  }

  @GrpcMethod(SERVICE)
  async getPlan(request: internal.GetPlanRequest): Promise<internal.GetPlanResponse> {
    const { planJson, planDigest } = await this.reader.version(request);
    return { planJson, planDigest };
  }
}
