import { writeJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { CatalogueReader } from './catalogue-reader';
import { Publishing } from './publishing';

const SERVICE = 'HydratorService';

@Controller()
export class HydratorController {
  constructor(
    @Inject(Publishing) private readonly publishing: Publishing,
    @Inject(CatalogueReader) private readonly reader: CatalogueReader,
  ) {}

  @GrpcMethod(SERVICE)
  async apply(request: internal.ApplyRequest): Promise<internal.ApplyResponse> {
    return { resultJson: writeJson(await this.publishing.apply(request)) };
  }

  @GrpcMethod(SERVICE)
  async activate(request: internal.ActivateRequest): Promise<internal.ActivateResponse> {
    return { routeJson: writeJson(await this.publishing.activate(request)) };
  }

  @GrpcMethod(SERVICE)
  async getPlan(request: internal.GetPlanRequest): Promise<internal.GetPlanResponse> {
    const { planJson, planDigest } = await this.reader.version(request);
    return { planJson, planDigest };
  }
}
