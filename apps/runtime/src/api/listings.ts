import { type RunList, RunStatus, type RunSummary } from '@interlock/api';
import { type Caller, legalMoves } from '@interlock/interpreter';
import type { internal } from '@interlock/proto';
import { invalidRequest, log } from '@interlock/service';
import { viewSummary } from '@interlock/views';
import { Inject, Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { Engine } from '../runs/engine';
import { isPassing } from '../store/database';
import { readRows, type RunRow } from '../store/run-row';
import { listSummaries, summaryOf, type SummaryRow } from '../store/summaries';
import { callerOf, isRunId, nameOf, pageSizeOf } from './request-fields';

/** A decider sees a request whole, so a page of large ones is cut short. */
const PAGE_BYTES = 16 * 2 ** 20;
const READS_AT_ONCE = 4;

@Injectable()
export class Listings {
  constructor(@Inject(Engine) private readonly engine: Engine) {}

  async list(request: internal.ListRunsRequest): Promise<RunList> {
    const caller = callerOf(request);
    const { status, pageToken, awaitingCaller } = request;
    const statuses = RunStatus.options.filter((known) => !status || known === status);
    if (statuses.length === 0) {
      throw invalidRequest(`status must be one of ${RunStatus.options.join(', ')}.`);
    }
    if (pageToken && !isRunId(pageToken))
      throw invalidRequest('page_token is not one that a list gave.');
    const size = pageSizeOf(request.pageSize, 50, 200);
    const found = await listSummaries(this.engine.db, caller, {
      statuses,
      route: nameOf('route_id', request.routeId),
      session: nameOf('session_id', request.sessionId),
      awaiting: awaitingCaller,
      before: pageToken || undefined,
      limit: size + 1,
    });
    const page = found.slice(0, size);
    const runs = awaitingCaller ? await this.withDecisions(page, caller) : page.map(summaryOf);
    return {
      runs: runs.filter((run) => run !== undefined),
      next_page_token: runs.length < found.length ? found[runs.length - 1]?.id : undefined,
    };
  }

  /** One entry for each run read, which is empty if its decision has closed since it was listed. */
  private async withDecisions(
    page: readonly SummaryRow[],
    caller: Caller,
  ): Promise<(RunSummary | undefined)[]> {
    const { db, reader } = this.engine;
    const rows = await readRows(
      db,
      page.map(({ id }) => id),
    );
    const entries: (RunSummary | undefined)[] = [];
    let bytes = 0;
    const read = async (summary: SummaryRow, row?: RunRow): Promise<RunSummary | undefined> => {
      if (!row || row.sealed) return undefined;
      try {
        const { plan, run } = await reader.fold(row);
        if (legalMoves(run, caller).length === 0) return undefined;
        for (const { request } of run.decision?.requests ?? []) {
          if (request.kind !== 'model') bytes += request.body.length;
        }
        return viewSummary({ plan: plan.plan, planDigest: plan.digest, run }, caller);
      } catch (err) {
        if (isPassing(err)) throw err;
        log.error({ err, run_id: row.id }, 'a run in an inbox could not be read');
        return summaryOf(summary);
      }
    };
    await pLimit(READS_AT_ONCE).map(page, async (summary, index) => {
      if (bytes < PAGE_BYTES) entries[index] = await read(summary, rows.get(summary.id));
    });
    return entries;
  }
}
