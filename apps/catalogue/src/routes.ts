import type { RouteDetail, RouteList, RouteSummary } from '@interlock/api';
import { quote, readJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { DATABASE, type Database, type Tables } from './tables';

type Head = Tables['routes'];
type Described = Pick<RouteSummary, 'description' | 'required_claims' | 'goal_schema'>;
type Report = Pick<RouteDetail, 'graph' | 'mermaid' | 'controls' | 'worst_case_model_calls'>;

const summaryOf = (head: Head, planDigest: string, summary: string): RouteSummary => ({
  route_id: head.route_id,
  active_version: head.active_version,
  latest_version: head.latest_version,
  plan_digest: planDigest,
  ...(readJson(summary) as Described),
  retired: head.retired,
});

/** Reads published routes. */
@Injectable()
export class Routes {
  constructor(@Inject(DATABASE) private readonly db: Database) {}

  async list(): Promise<RouteList> {
    const rows = await this.db
      .selectFrom('routes')
      .innerJoin('route_versions as active', (join) =>
        join
          .onRef('active.route_id', '=', 'routes.route_id')
          .onRef('version', '=', 'active_version'),
      )
      .selectAll('routes')
      .select(['plan_digest', 'summary'])
      .orderBy(sql`routes.route_id COLLATE "C"`)
      .execute();
    return { routes: rows.map((row) => summaryOf(row, row.plan_digest, row.summary)) };
  }

  async version(routeId: string, version: number): Promise<internal.RouteVersion> {
    return this.versionOf(await this.head(routeId), version);
  }

  /** Version 0 stands for the active one. */
  async describe(routeId: string, version: number): Promise<RouteDetail> {
    const head = await this.head(routeId);
    const stored = await this.versionOf(head, version || head.active_version);
    const versions = await this.db
      .selectFrom('route_versions')
      .select(['version', 'published_at', 'published_by'])
      .where('route_id', '=', routeId)
      .orderBy('version')
      .execute();
    const documents = await this.db
      .selectFrom('documents')
      .select(['kind', 'id', 'version', 'text'])
      .where(
        sql<boolean>`(kind, id, version) IN (
          SELECT * FROM json_to_recordset(${JSON.stringify(stored.pins)}) AS pin(kind text, id text, version int))`,
      )
      .orderBy('kind', 'desc')
      .orderBy('id')
      .orderBy('version')
      .execute();
    return {
      ...summaryOf(head, stored.planDigest, stored.summaryJson),
      version: stored.version,
      versions: versions.map((row) => ({ ...row, published_at: row.published_at.toISOString() })),
      documents,
      ...(JSON.parse(stored.reportJson) as Report),
      outline: false,
    };
  }

  private async head(routeId: string): Promise<Head> {
    const query = this.db.selectFrom('routes').selectAll().where('route_id', '=', routeId);
    const head = routeId.includes('\0') ? undefined : await query.executeTakeFirst();
    if (!head)
      throw new ServiceError('NOT_FOUND', `There is no route ${quote(routeId.slice(0, 128))}.`);
    return head;
  }

  private async versionOf(head: Head, version: number): Promise<internal.RouteVersion> {
    const row = await this.db
      .selectFrom('route_versions')
      .select([
        'route_id as routeId',
        'version',
        'plan as planJson',
        'plan_digest as planDigest',
        'pins',
        'summary as summaryJson',
        'report as reportJson',
        'sources as sourcesJson',
      ])
      .where('route_id', '=', head.route_id)
      .where('version', '=', version)
      .executeTakeFirst();
    if (row) return row;
    const message = `Route ${quote(head.route_id)} has no version ${version}; its latest is ${head.latest_version}.`;
    throw new ServiceError('NOT_FOUND', message);
  }
}
