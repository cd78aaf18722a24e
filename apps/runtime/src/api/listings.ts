import { type RunList, RunStatus, type RunSummary } from '@interlock/api';
import { decisionOf, legalMoves } from '@interlock/interpreter';
import type { internal } from '@interlock/proto';
import { invalidRequest, log } from '@interlock/service';
import { viewSummary } from '@interlock/views';
import { Inject, Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { isRunId, nameOf, pageSizeOf, type Requester, routeOf } from '../access/request-fields';
import { isTransient } from '../database/errors';
import { RunReader } from '../runs/run-reader';
import type { RunRow } from '../store/run-row';
import { RunRows } from '../store/run-rows';
import { RunSummaries, summaryOf, type SummaryRow } from '../store/run-summaries';

/** An inbox shows requests in full, so a page ends early once they reach this size. */
const PAGE_BYTES = 16 * 2 ** 20;
const READS_AT_ONCE = 4;

@Injectable()
export class Listings {
  constructor(
    @Inject(RunRows) private readonly rows: RunRows,
    @Inject(RunSummaries) private readonly summaries: RunSummaries,
    @Inject(RunReader) private readonly reader: RunReader,
  ) {}

  async list(requester: Requester, request: internal.ListRunsRequest): Promise<RunList> {
    const { status, pageToken, awaitingCaller } = request;
    const statuses = RunStatus.options.filter((known) => !status || known === status);
    if (statuses.length === 0) {
      throw invalidRequest(`status must be one of ${RunStatus.options.join(', ')}.`);
    }
    if (pageToken && !isRunId(pageToken))
      throw invalidRequest('page_token is not one that a list gave.');
    const size = pageSizeOf(request.pageSize, 50, 200);
    const found = await this.summaries.list(requester.namespace, requester.caller, {
      statuses,
      routeId: routeOf(requester, request.route)?.id,
      session: nameOf('session_id', request.sessionId),
      awaiting: awaitingCaller,
      before: pageToken || undefined,
      limit: size + 1,
    });
    const page = found.slice(0, size);
    const runs = awaitingCaller ? await this.withDecisions(requester, page) : page.map(summaryOf);
    return {
      runs: runs.filter((run) => run !== undefined),
      next_page_token: runs.length < found.length ? found[runs.length - 1]?.id : undefined,
    };
  }

  /** One entry for each run read, which is empty if its decision has closed since it was listed. */
  private async withDecisions(
    { namespace, caller }: Requester,
    page: readonly SummaryRow[],
  ): Promise<(RunSummary | undefined)[]> {
    const ids = page.map(({ id }) => id);
    const rows = await this.rows.readMany(namespace, ids);
    const entries: (RunSummary | undefined)[] = [];
    let bytes = 0;
    const read = async (summary: SummaryRow, row?: RunRow): Promise<RunSummary | undefined> => {
      if (!row || row.sealed) return undefined;
      try {
        const { plan, run } = await this.reader.load(row);
        if (legalMoves(run, caller).length === 0) return undefined;
        for (const { request } of decisionOf(run)?.requests ?? []) {
          if (request.kind !== 'model') bytes += request.body.length;
        }
        return viewSummary({ plan: plan.plan, planDigest: plan.digest, run }, caller);
      } catch (err) {
        if (isTransient(err)) throw err;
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
