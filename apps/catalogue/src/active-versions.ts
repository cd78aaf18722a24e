import type { internal } from '@interlock/proto';
import { Inject, Injectable } from '@nestjs/common';
import pg from 'pg';

/** How long a runtime may reuse an answer. The hydrator outwaits it before it reports a change. */
export const ACTIVE_VALID_MS = 200;

/** Starts wait for this answer, so it is one prepared statement and no query builder. */
@Injectable()
export class ActiveVersions {
  constructor(@Inject(pg.Pool) private readonly pool: pg.Pool) {}

  async of(routeIds: readonly string[]): Promise<internal.GetActiveVersionsResponse> {
    const { rows } = await this.pool.query<internal.ActiveVersion & { revision: number }>({
      name: 'active-versions',
      text: `SELECT r.route_id AS "routeId", v.version, v.plan_digest AS "planDigest", r.retired,
               (SELECT revision FROM catalogue.head)
             FROM catalogue.routes r
             JOIN catalogue.route_versions v ON (v.route_id, v.version) = (r.route_id, r.active_version)
             WHERE r.route_id = ANY($1)`,
      // Postgres refuses a NUL, and one caller's bad id must not fail the starts that share this call.
      values: [routeIds.filter((id) => !id.includes('\0'))],
    });
    return { routes: rows, revision: rows[0]?.revision ?? 0, validMs: ACTIVE_VALID_MS };
  }
}
