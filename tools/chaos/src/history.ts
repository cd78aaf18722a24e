import type { TimelineEntry, TimelinePage } from '@interlock/api';
import { verifyExport } from '@interlock/history';
import type { ApiCaller } from './caller';

export interface RecordedHistory {
  /** Those of the run, then those of its children. */
  readonly entries: TimelineEntry[];
  /** Why a signed export did not verify. */
  readonly damage: string[];
}

/** Reads a run's history as an auditor would, through the public API. */
export async function readHistory(
  auditor: ApiCaller,
  runId: string,
  publicKey: string,
): Promise<RecordedHistory> {
  const history: RecordedHistory = { entries: [], damage: [] };
  let token: string | undefined;
  do {
    const query = token ? `?page_token=${encodeURIComponent(token)}` : '';
    const page = await auditor.read<TimelinePage>(`/v1/runs/${runId}/timeline${query}`);
    history.entries.push(...page.entries);
    token = page.next_page_token;
  } while (token);

  const { text } = await auditor.call(`/v1/runs/${runId}/export`);
  await verifyExport(text.split('\n'), publicKey).catch((error: Error) =>
    history.damage.push(error.message),
  );

  const started = history.entries.filter(({ type }) => type === 'child_started');
  for (const child of new Set(started.flatMap(({ run_id }) => run_id ?? []))) {
    const { entries, damage } = await readHistory(auditor, child, publicKey);
    history.entries.push(...entries);
    history.damage.push(...damage);
  }
  return history;
}
