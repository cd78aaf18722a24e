import type { TimelineEntry, TimelinePage } from '@interlock/api';
import { type Call, type Caller, reapply, type Run, type RunEvent } from '@interlock/interpreter';
import type { Plan } from '@interlock/plan';
import { Lens } from './lens';
import { eventThrough } from './view-event';

export interface PageOfEvents {
  /** The last `seq` that the caller has. It is also the page token. */
  readonly after: number;
  readonly limit: number;
  /** Nothing is shortened. */
  readonly whole?: boolean;
}

function entryOf(
  lens: Lens,
  seq: number,
  event: RunEvent,
  call: Call | undefined,
  shared: boolean,
): TimelineEntry {
  const view = eventThrough(lens, seq, event);
  if (!call) return view;
  const { id, index, key, step: name, request } = call;
  const isStart = event.type === 'call_sent' || event.type === 'child_started';
  const sent = isStart && {
    idempotency_key: request.kind === 'model' ? undefined : key,
    request: lens.request({ name, request }, call.private || shared),
  };
  return { ...view, call: id, index, kind: request.kind, ...sent };
}

/**
 * History with each call's request. Requests are not stored, since each may repeat all the notes
 * before it; the interpreter gives the same ones again from the same events.
 */
export function viewTimeline(
  plan: Plan,
  events: readonly RunEvent[],
  caller: Caller,
  { after, limit, whole }: PageOfEvents,
): TimelinePage {
  const page: { seq: number; event: RunEvent; call?: Call }[] = [];
  let run: Run | undefined;
  for (const [index, event] of events.entries()) {
    if (index >= after && page.length < limit) {
      const call = 'call' in event ? run?.calls.find(({ id }) => id === event.call) : undefined;
      page.push({ seq: index + 1, event, call });
    }
    run = reapply(plan, run, event);
  }
  if (!run) return { path: [], entries: [] };

  const shared = run.rememberedNotes > 0 && (plan.workflow.longTerm?.shared ?? false);
  return {
    path: [...run.trail],
    entries: page.map(({ seq, event, call }) =>
      entryOf(Lens.onEvent(run, caller, seq, whole), seq, event, call, shared),
    ),
    next_page_token: after + limit < events.length ? String(after + limit) : undefined,
  };
}
