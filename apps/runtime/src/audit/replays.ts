import type { ReplayLine, RunStatus } from '@interlock/api';
import { type Plan, readPlan } from '@interlock/plan';
import type { internal } from '@interlock/proto';
import { replayRun } from '@interlock/scenarios';
import { invalidRequest } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { callerOf, nameOf } from '../api/request-fields';
import { Engine } from '../runs/engine';
import { readMoments } from '../runs/moments';
import { readRows, type RunRow } from '../store/run-row';
import { listSummaries } from '../store/summaries';
import { checkOversees } from './exports';

const ENDED: readonly RunStatus[] = ['completed', 'rejected', 'failed', 'cancelled'];
const BATCH = 200;

const COUNT = `
  SELECT count(*)::int AS runs FROM (
    SELECT FROM runtime.runs WHERE route_id = $1 AND status = ANY($2) LIMIT $3
  ) past`;

function candidateOf({ planJson, routeId }: internal.ReplayRouteRequest): Plan {
  let plan: Plan;
  try {
    plan = readPlan(planJson);
  } catch {
    throw invalidRequest('plan is not a plan that this release can read.');
  }
  const { route } = plan.workflow;
  if (route !== routeId) throw invalidRequest(`plan is for the route ${route}, not ${routeId}.`);
  return plan;
}

/** Replays here, so that recorded answers, redacted ones included, never leave the runtime. */
@Injectable()
export class Replays {
  constructor(@Inject(Engine) private readonly engine: Engine) {}

  async *replay(request: internal.ReplayRouteRequest): AsyncGenerator<ReplayLine> {
    const { db } = this.engine;
    const caller = callerOf(request);
    checkOversees(caller, 'Replaying runs');
    const route = nameOf('route_id', request.routeId);
    const candidate = candidateOf(request);
    const most = request.limit > 0 ? request.limit : null;
    const [count] = await db.query<{ runs: number }>(COUNT, [route, ENDED, most]);
    let left = count?.runs ?? 0;
    yield { type: 'total', runs: left };

    let before: string | undefined;
    while (left > 0) {
      const filter = { route, statuses: ENDED, before, limit: Math.min(left, BATCH) };
      const ids = (await listSummaries(db, caller, filter)).map(({ id }) => id);
      const rows = await readRows(db, ids);
      for (const row of ids.flatMap((id) => rows.get(id) ?? [])) yield this.verdict(row, candidate);
      before = ids.at(-1);
      left = before ? left - ids.length : 0;
    }
  }

  private async verdict(row: RunRow, candidate: Plan): Promise<ReplayLine> {
    const { db, plans } = this.engine;
    const line = { type: 'verdict', run_id: row.id } as const;
    if (row.sealed) return { ...line, verdict: 'erased' };
    const stored = await plans.get(row.planDigest);
    const moments = await readMoments(db, row, stored);
    return { ...line, ...replayRun({ plan: stored.plan, moments }, candidate) };
  }
}
