import type { UnfinishedRuns } from '@interlock/api';
import { resumeProblem } from '@interlock/interpreter';
import type { internal } from '@interlock/proto';
import { Inject, Injectable } from '@nestjs/common';
import { Engine } from '../runs/engine';

/** Only its history says whether a failed run can be resumed. Those past this many count unread. */
const MOST_READ = 1000;

const BY_VERSION = `
  SELECT route_id AS "routeId", route_version AS version, count(*)::int AS runs
  FROM runtime.runs
  WHERE status IN ('running', 'waiting') OR (status = 'failed' AND NOT sealed AND erased_at IS NULL)
  GROUP BY route_id, route_version ORDER BY route_id, route_version`;

const FAILED = `
  SELECT id FROM runtime.runs
  WHERE route_id = $1 AND route_version = $2 AND status = 'failed' AND NOT sealed
    AND erased_at IS NULL
  ORDER BY id DESC LIMIT $3`;

/** Counts the runs that could still make a call without a control that an apply adds or tightens. */
@Injectable()
export class Unfinished {
  constructor(@Inject(Engine) private readonly engine: Engine) {}

  async lacking(tightening: internal.Tightening): Promise<UnfinishedRuns[]> {
    const { db } = this.engine;
    const groups = await db.query<internal.VersionId & { runs: number }>(BY_VERSION, []);
    const standings = await this.engine.standings.judge(groups, tightening);
    const lacking = groups.filter((_, index) => standings[index]?.lacks.length);

    const counts: UnfinishedRuns[] = [];
    let mayRead = MOST_READ;
    for (const { routeId, version, runs: all } of lacking) {
      const failed = await db.query<{ id: string }>(FAILED, [routeId, version, mayRead]);
      mayRead -= failed.length;
      let runs = all;
      for (const { id } of failed) if (await this.hasFailedForGood(id)) runs -= 1;
      if (runs > 0) counts.push({ route_id: routeId, version, runs });
    }
    return counts;
  }

  private async hasFailedForGood(id: string): Promise<boolean> {
    const run = (await this.engine.reader.read(id))?.run;
    return !run || (run.status === 'failed' && resumeProblem(run) !== undefined);
  }
}
