import type { internal } from '@interlock/proto';
import { Inject, Injectable } from '@nestjs/common';
import { type RawBuilder, sql } from 'kysely';
import { DATABASE, type Database } from './tables';

/** Keeps an insert under Postgres's 65,535 parameters. */
const ROWS_AT_ONCE = 1000;

function* batches<T>(rows: readonly T[]): Generator<T[]> {
  for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
    yield rows.slice(start, start + ROWS_AT_ONCE);
  }
}

type HeadChange =
  { latest_version: RawBuilder<number> } | { active_version: RawBuilder<number>; retired: false };

/** A new route begins at the given version. One that exists gets `change`. */
async function setHeads(
  db: Database,
  versions: readonly internal.VersionId[],
  change: HeadChange,
): Promise<void> {
  const rows = versions.map(({ routeId, version }) => ({
    route_id: routeId,
    active_version: version,
    latest_version: version,
    retired: false,
  }));
  await db
    .insertInto('routes')
    .values(rows)
    .onConflict((conflict) => conflict.column('route_id').doUpdateSet(change))
    .execute();
}

/** The two halves of a change: the snapshot that it is checked against, and its commit. */
@Injectable()
export class Publications {
  constructor(@Inject(DATABASE) private readonly db: Database) {}

  snapshot(): Promise<Omit<internal.GetSnapshotResponse, 'activeValidMs'>> {
    return this.db
      .transaction()
      .setIsolationLevel('repeatable read')
      .execute(async (tx) => ({
        ...(await tx.selectFrom('head').select('revision').executeTakeFirstOrThrow()),
        documents: await tx
          .selectFrom('documents')
          .distinctOn(['kind', 'id'])
          .selectAll()
          .orderBy('kind', 'desc')
          .orderBy('id', 'desc')
          .orderBy('version', 'desc')
          .execute(),
        routes: await tx
          .selectFrom('routes')
          .innerJoin('route_versions as active', (join) =>
            join
              .onRef('active.route_id', '=', 'routes.route_id')
              .onRef('active.version', '=', 'active_version'),
          )
          .innerJoin('route_versions as latest', (join) =>
            join
              .onRef('latest.route_id', '=', 'routes.route_id')
              .onRef('latest.version', '=', 'latest_version'),
          )
          .select([
            'routes.route_id as routeId',
            'active_version as activeVersion',
            'retired',
            'active.pins as activePins',
            'latest.pins as latestPins',
          ])
          .execute(),
      }));
  }

  /**
   * Commits only on top of the revision that was checked. Two changes that are each safe alone, such
   * as a new control and a route that breaks it, can therefore never both pass.
   */
  publish(request: internal.PublishRequest): Promise<boolean> {
    return this.db.transaction().execute(async (tx) => {
      const { numUpdatedRows } = await tx
        .updateTable('head')
        .set({ revision: request.revision + 1 })
        .where('revision', '=', request.revision)
        .executeTakeFirstOrThrow();
      if (numUpdatedRows === 0n) return false;

      for (const documents of batches(request.documents)) {
        await tx.insertInto('documents').values(documents).execute();
      }
      for (const routes of batches(request.routes)) {
        const rows = routes.map((route) => ({
          route_id: route.routeId,
          version: route.version,
          plan: route.planJson,
          plan_digest: route.planDigest,
          pins: JSON.stringify(route.pins),
          summary: route.summaryJson,
          report: route.reportJson,
          sources: route.sourcesJson,
          published_by: request.publishedBy,
        }));
        await tx.insertInto('route_versions').values(rows).execute();
        await setHeads(tx, routes, { latest_version: sql`excluded.latest_version` });
      }
      for (const routes of batches(request.activate)) {
        await setHeads(tx, routes, {
          active_version: sql`excluded.active_version`,
          retired: false,
        });
      }
      for (const ids of batches(request.retire)) {
        await tx
          .updateTable('routes')
          .set({ retired: true })
          .where('route_id', 'in', ids)
          .execute();
      }
      return true;
    });
  }
}
