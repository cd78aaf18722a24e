import type { TimelineEntry, TimelinePage } from '@interlock/api';
import {
  type Call,
  type Caller,
  kindRulesOf,
  type AppliedEvent,
  type RunEvent,
} from '@interlock/interpreter';
import type { Plan, Workflow } from '@interlock/plan';
import { Viewer } from './viewer';
import { eventFor } from './view-event';

export interface PageOfEvents {
  /** The last `seq` that the caller has. It is also the page token. */
  readonly after: number;
  readonly limit: number;
  /** Nothing is shortened. */
  readonly whole?: boolean;
}

function entryOf(
  workflow: Workflow,
  viewer: Viewer,
  seq: number,
  event: RunEvent,
  call: Call | undefined,
): TimelineEntry {
  const view = eventFor(viewer, seq, event);
  if (!call) return view;
  const { id, index, key, step: name, request } = call;
  const isStart = event.type === 'call_sent' || event.type === 'child_started';
  const sent = isStart && {
    idempotency_key: kindRulesOf(request).sendsKey ? key : undefined,
    request: viewer.request(workflow, { name, request, private: call.private }),
  };
  return { ...view, call: id, index, kind: request.kind, ...sent };
}

/** History with each call's request. */
export function viewTimeline(
  { workflow }: Plan,
  appliedEvents: Iterable<AppliedEvent>,
  caller: Caller,
  { after, limit, whole }: PageOfEvents,
): TimelinePage {
  const page: { seq: number; event: RunEvent; call?: Call }[] = [];
  let last: AppliedEvent | undefined;
  let count = 0;
  for (const applied of appliedEvents) {
    last = applied;
    count += 1;
    if (count <= after || page.length >= limit) continue;
    const { event } = applied;
    const call =
      'call' in event ? applied.before?.calls.find(({ id }) => id === event.call) : undefined;
    page.push({ seq: count, event, call });
  }
  if (!last) return { path: [], entries: [] };

  const run = last.after;
  return {
    path: new Viewer(run, caller).path(),
    entries: page.map(({ seq, event, call }) =>
      entryOf(workflow, Viewer.onEvent(run, caller, seq, whole), seq, event, call),
    ),
    next_page_token: after + limit < count ? String(after + limit) : undefined,
  };
}
