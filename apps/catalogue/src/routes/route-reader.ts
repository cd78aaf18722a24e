import type { RouteDetail, RouteList, RouteSummary } from '@interlock/api';
import { quote } from '@interlock/json';
import type { Namespace, RouteRef, RouteVersionRef } from '@interlock/namespaces';
import { ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import {
  type ListedRoute,
  type RouteRecord,
  RouteStore,
  type VersionRecord,
} from '../store/route-store';

const summaryOf = (listed: ListedRoute): RouteSummary => ({
  route_id: listed.route.id,
  active_version: listed.activeVersion,
  latest_version: listed.latestVersion,
  plan_digest: listed.planDigest,
  ...listed.summary,
  retired: listed.retired,
});

/** Describes published routes. An unknown route or version is NOT_FOUND. */
@Injectable()
export class RouteReader {
  constructor(@Inject(RouteStore) private readonly store: RouteStore) {}

  async list(namespace: Namespace): Promise<RouteList> {
    return { routes: (await this.store.list(namespace)).map(summaryOf) };
  }

  async version(ref: RouteVersionRef): Promise<VersionRecord> {
    return this.requireVersion(await this.requireRoute(ref), ref.version);
  }

  /** Without `wanted`, describes the active version. */
  async describe(route: RouteRef, wanted?: number): Promise<RouteDetail> {
    const record = await this.requireRoute(route);
    const version = wanted ?? record.activeVersion;
    const { planDigest, pins, metadata } = await this.requireVersion(record, version);
    const history = await this.store.history(route);
    const documents = await this.store.pinnedDocuments(route.namespace, pins);
    return {
      ...summaryOf({ ...record, planDigest, summary: metadata.summary }),
      version,
      versions: history.map((row) => ({ ...row, published_at: row.published_at.toISOString() })),
      documents: documents.map(({ kind, id, version, text }) => ({ kind, id, version, text })),
      ...metadata.report,
      outline: false,
    };
  }

  private async requireRoute(route: RouteRef): Promise<RouteRecord> {
    const record = await this.store.find(route);
    if (record) return record;
    throw new ServiceError('NOT_FOUND', `There is no route ${quote(route.id.slice(0, 128))}.`);
  }

  private async requireVersion(
    { route, latestVersion }: RouteRecord,
    version: number,
  ): Promise<VersionRecord> {
    const record = await this.store.findVersion({ ...route, version });
    if (record) return record;
    const message = `Route ${quote(route.id)} has no version ${version}; its latest is ${latestVersion}.`;
    throw new ServiceError('NOT_FOUND', message);
  }
}
