import { writeJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { ACTIVE_VALID_MS, ActiveVersions } from './active-versions';
import { outlineOf } from './outline';
import { Publications } from './publications';
import { Routes } from './routes';

const SERVICE = 'CatalogueService';

@Controller()
export class CatalogueController {
  constructor(
    @Inject(ActiveVersions) private readonly active: ActiveVersions,
    @Inject(Routes) private readonly routes: Routes,
    @Inject(Publications) private readonly publications: Publications,
  ) {}

  @GrpcMethod(SERVICE)
  getActiveVersions({
    routeIds,
  }: internal.GetActiveVersionsRequest): Promise<internal.GetActiveVersionsResponse> {
    return this.active.of(routeIds);
  }

  @GrpcMethod(SERVICE)
  async listRoutes(): Promise<internal.ListRoutesResponse> {
    return { routesJson: writeJson(await this.routes.list()) };
  }

  @GrpcMethod(SERVICE)
  async describeRoute({
    routeId,
    version,
    readsDocuments,
  }: internal.DescribeRouteRequest): Promise<internal.DescribeRouteResponse> {
    const detail = await this.routes.describe(routeId, version);
    return { routeJson: writeJson(readsDocuments ? detail : await outlineOf(detail)) };
  }

  @GrpcMethod(SERVICE)
  getRouteVersion({
    routeId,
    version,
  }: internal.GetRouteVersionRequest): Promise<internal.RouteVersion> {
    return this.routes.version(routeId, version);
  }

  @GrpcMethod(SERVICE)
  async getSnapshot(): Promise<internal.GetSnapshotResponse> {
    return { ...(await this.publications.snapshot()), activeValidMs: ACTIVE_VALID_MS };
  }

  @GrpcMethod(SERVICE)
  async publish(request: internal.PublishRequest): Promise<internal.PublishResponse> {
    return { published: await this.publications.publish(request) };
  }
}
