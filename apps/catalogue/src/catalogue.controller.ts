import { convert, routeRefOf, routeVersionRefOf } from '@interlock/messages';
import { parseNamespace } from '@interlock/namespaces';
import type { internal } from '@interlock/proto';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { outlineOf } from './routes/outline';
import { RouteReader } from './routes/route-reader';
import { ActiveVersionStore } from './store/active-version-store';
import { PublicationStore } from './store/publication-store';

const SERVICE = 'CatalogueService';

/** How long a runtime may cache an active version. The hydrator waits this long after a change. */
const ACTIVE_VALID_MS = 200;

@Controller()
export class CatalogueController {
  constructor(
    @Inject(ActiveVersionStore) private readonly activeVersions: ActiveVersionStore,
    @Inject(RouteReader) private readonly routes: RouteReader,
    @Inject(PublicationStore) private readonly publications: PublicationStore,
  ) {}

  @GrpcMethod(SERVICE)
  async getActiveVersions(
    request: internal.GetActiveVersionsRequest,
  ): Promise<internal.GetActiveVersionsResponse> {
    const { routes, revision } = await this.activeVersions.find(request.routes.map(routeRefOf));
    return { routes, revision, validMs: ACTIVE_VALID_MS };
  }

  @GrpcMethod(SERVICE)
  async listRoutes({ namespace }: internal.ListRoutesRequest): Promise<internal.RouteListReply> {
    return convert.routeList.toReply(await this.routes.list(parseNamespace(namespace)));
  }

  @GrpcMethod(SERVICE)
  async describeRoute(request: internal.DescribeRouteRequest): Promise<internal.RouteDetailReply> {
    const { route, version, readsDocuments } = request;
    const detail = await this.routes.describe(routeRefOf(route), version || undefined);
    return convert.routeDetail.toReply(readsDocuments ? detail : await outlineOf(detail));
  }

  @GrpcMethod(SERVICE)
  async getRouteVersion(
    request: internal.GetRouteVersionRequest,
  ): Promise<internal.GetRouteVersionResponse> {
    const ref = routeVersionRefOf(request.route);
    const { metadata, ...stored } = await this.routes.version(ref);
    const { view, layout } = convert.routeMetadata.toReply(metadata);
    const { id: routeId, version } = ref;
    return { version: { ...stored, routeId, version, metadata: view, metadataLayout: layout } };
  }

  @GrpcMethod(SERVICE)
  async getState({ namespace }: internal.GetStateRequest): Promise<internal.GetStateResponse> {
    const state = await this.publications.readState(parseNamespace(namespace));
    return { ...state, activeValidMs: ACTIVE_VALID_MS };
  }

  @GrpcMethod(SERVICE)
  async publish(request: internal.PublishRequest): Promise<internal.PublishResponse> {
    const { namespace, ...change } = request;
    return { published: await this.publications.publish(parseNamespace(namespace), change) };
  }
}
