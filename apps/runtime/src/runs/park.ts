import { linkEvent } from '@interlock/history';
import { type Failure, parkedChanges } from '@interlock/interpreter';
import { checkEventKind } from '@interlock/migrations';
import { log } from '@interlock/service';
import { bytea } from '../store/database';
import { understanding } from '../store/not-understood';
import { readEventKinds } from '../store/read-events';
import { readRow } from '../store/run-row';
import { readSummary } from '../store/summaries';
import { Write } from '../store/write';
import type { Engine } from './engine';
import { eventRow } from './write-of';

export const KEEPS_CRASHING: Failure = {
  code: 'RUN_PARKED',
  message: 'This run was parked because the replicas that took it up kept dying.',
};

/** Parks a run without reading its history, for when that alone is what fails. */
export async function parkUnread({ db, committer }: Engine, id: string): Promise<void> {
  const row = await readRow(db, id);
  const summary = await readSummary(db, id);
  if (!row || !summary) return;
  const kinds = await readEventKinds(db, id);
  understanding(`Run ${id}`, () => kinds.forEach(checkEventKind));
  const isParkable =
    summary.status === 'running' ||
    (summary.status === 'waiting' && summary.reason !== 'escalated');
  const at = Math.max(Date.now(), summary.updated_at.getTime());
  const event = { type: 'parked', at, failure: KEEPS_CRASHING } as const;
  const link = linkEvent(row.head, row.revision + 1, event, parkedChanges(KEEPS_CRASHING));
  const write = new Write(id);
  if (isParkable) write.events.push(eventRow(id, link));
  write.updates.push({
    id,
    state: summary.state,
    ...(isParkable
      ? { status: 'waiting', reason: 'escalated', revision: link.seq, head: bytea(link.hash) }
      : {
          status: summary.status,
          reason: summary.reason,
          revision: row.revision,
          head: bytea(row.head),
        }),
    job: null,
    attempt: null,
    wake_at: null,
    at,
    ended: !isParkable && summary.status !== 'waiting',
    strikes: row.strikes,
    was_revision: row.revision,
    was_job: row.job,
    was_attempt: row.attempt,
  });
  if (await committer.commit(write)) log.error({ run_id: id }, 'a run was parked unread');
}
