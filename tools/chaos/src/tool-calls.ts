import type { TimelineEntry } from '@interlock/api';
import type { RecordedHistory } from './history';
import { POLL_PATH } from './waiting-routes';

export interface ToolCall {
  readonly sent: TimelineEntry;
  readonly ended?: TimelineEntry;
}

/** Each attempt at a tool, in order. */
export function toolCalls({ entries }: RecordedHistory): ToolCall[] {
  return entries.flatMap((sent, index) => {
    if (sent.type !== 'call_sent' || sent.kind !== 'http') return [];
    const rest = entries.slice(index + 1);
    const nextRun = rest.findIndex(({ seq }) => seq === 1);
    const ended = rest
      .slice(0, nextRun < 0 ? undefined : nextRun)
      .find(({ type, call }) => type === 'call_ended' && call === sent.call);
    return [{ sent, ended }];
  });
}

export const voidsKey = ({ ended }: ToolCall): boolean =>
  (ended?.data as { voided?: boolean } | undefined)?.voided === true;

/** A reconcile only asks about another call. */
export const isReconcile = ({ sent }: ToolCall): boolean => sent.purpose === 'reconcile';

export const isPoll = ({ sent }: ToolCall): boolean => sent.request?.url === POLL_PATH;

/** Is the same for all attempts at one call. Each of a poll's calls has a key of its own. */
export function callName(call: ToolCall): string {
  const { purpose, step, index = 0, idempotency_key: key } = call.sent;
  return `${purpose} ${step}[${isPoll(call) ? key : index}]`;
}
