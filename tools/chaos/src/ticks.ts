import { setTimeout as sleep } from 'node:timers/promises';
import type { RunList, RunView } from '@interlock/api';
import type { ApiCaller } from './caller';
import { emptyJob, type Job } from './job';
import { SCHEDULES } from './waiting-routes';

const MINUTE_MS = 60_000;
/** A tick whose replica was killed may be left to the next minute. */
const PATIENCE_MS = 2.5 * MINUTE_MS;

/** One job for each tick that falls after `from` and by `until`, and for one minute's at least. */
export function tickJobs(from: number, until: number): Job[] {
  const first = (Math.floor(from / MINUTE_MS) + 1) * MINUTE_MS;
  const jobs: Job[] = [];
  for (let at = first; at <= Math.max(first, until); at += MINUTE_MS) {
    for (let number = 0; number < SCHEDULES; number++) {
      jobs.push({ ...emptyJob(at / 1000 + number, 'sweep'), tick: { at, runIds: [] } });
    }
  }
  return jobs;
}

async function* scheduledRunIds(operator: ApiCaller): AsyncIterable<string> {
  let token: string | undefined;
  do {
    const query = token ? `&page_token=${encodeURIComponent(token)}` : '';
    const page = await operator.read<RunList>(`/v1/runs?route_id=sweep${query}`);
    yield* page.runs.map(({ run_id }) => run_id);
    token = page.next_page_token;
  } while (token);
}

/** Gives each tick the runs that were started for it, and waits for those that are late. */
export async function findTickRuns(operator: ApiCaller, jobs: readonly Job[]): Promise<void> {
  const byId = new Map(jobs.map((job) => [job.id, job]));
  const seen = new Set<string>();
  const latest = Math.max(Date.now(), jobs.at(-1)?.tick?.at ?? 0) + PATIENCE_MS;
  for (;;) {
    for await (const runId of scheduledRunIds(operator)) {
      if (seen.has(runId)) continue;
      seen.add(runId);
      const { goal } = await operator.read<RunView>(`/v1/runs/${runId}`);
      const job = byId.get((goal as { job: number }).job);
      if (!job) continue;
      job.runId = runId;
      job.tick?.runIds.push(runId);
    }
    if (jobs.every(({ runId }) => runId) || Date.now() > latest) return;
    await sleep(1000);
  }
}
