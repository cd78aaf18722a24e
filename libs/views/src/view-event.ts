import type { EventView } from '@interlock/api';
import {
  type CallRecord,
  type EventOf,
  HELD_AFTER_RESTORE,
  holdsPrivateData,
  type Outcome,
  type Run,
  type RunEvent,
  writtenLimits,
} from '@interlock/interpreter';
import { type JsonText, RawJson, writeJson } from '@interlock/json';
import { type ViewCaller, Viewer, timestamp } from './viewer';

type Details = Omit<EventView, 'seq' | 'at' | 'type'>;

const HELD = { code: HELD_AFTER_RESTORE, message: 'it may have been sent before the restore' };

function dataOf(outcome: Extract<Outcome, { kind: 'completed' | 'exited' }>): JsonText {
  if (outcome.kind === 'completed') {
    return writeJson({ text: outcome.text, finish: outcome.finish, tool_calls: outcome.toolCalls });
  }
  return writeJson({ exit_code: outcome.exitCode, stdout: outcome.stdout, stderr: outcome.stderr });
}

/** What a script printed before it failed, or a model's refusal, is the detail of an error. */
const isFailureDetail = (outcome: Outcome): boolean =>
  (outcome.kind === 'exited' && outcome.exitCode !== 0) ||
  (outcome.kind === 'completed' && outcome.finish !== 'stop');

function callDetails(viewer: Viewer, event: Extract<RunEvent, { call: number }>): Details {
  const record = viewer.run.callLog.get(event.call - 1) ?? { step: '', privateReply: true };
  const {
    private: hidden = true,
    privateReply,
    ...call
  }: Partial<CallRecord> & { step: string } = record;
  const isPrivate =
    privateReply ||
    (event.type === 'child_ended' && event.private) ||
    (event.type === 'call_ended' && hidden && isFailureDetail(event.outcome));
  const data = (json: JsonText): unknown =>
    viewer.sees(isPrivate) ? viewer.value(json) : undefined;
  const where = { step: call.step, private: hidden };
  if (event.type === 'call_sent') return { ...call, offered: event.offered };
  if (event.type === 'call_withheld') {
    return { ...call, ok: false, failure: event.held ? HELD : undefined };
  }
  if (event.type === 'child_started') return { ...call, run_id: event.child };
  if (event.type === 'child_ended') {
    // A private child's own code would tell which of its steps failed, and how.
    const code = viewer.sees(hidden) ? {} : { code: `CHILD_${event.status.toUpperCase()}` };
    const failure = event.error && viewer.failure({ ...event.error, ...where, ...code });
    return { ...call, ok: event.status === 'completed', data: data(event.result), failure };
  }

  const { outcome } = event;
  if (outcome.kind === 'failed') {
    const headers = outcome.headers && viewer.sees(hidden) ? data(outcome.headers) : undefined;
    return { ...call, ok: false, failure: viewer.failure({ ...outcome, ...where }), headers };
  }
  if (outcome.kind === 'replied') {
    return {
      ...call,
      ok: true,
      data: data(outcome.body),
      headers: outcome.headers && data(outcome.headers),
    };
  }
  const ok = outcome.kind !== 'exited' || outcome.exitCode === 0;
  if (outcome.kind !== 'completed') return { ...call, ok, data: data(dataOf(outcome)) };
  const move = outcome.toolCalls?.length === 1 ? outcome.toolCalls[0]?.name : undefined;
  return {
    ...call,
    ok,
    data: data(dataOf(outcome)),
    move: move && viewer.text(move),
    tokens: outcome.tokens,
    cost: outcome.cost,
  };
}

function moveDetails(viewer: Viewer, event: EventOf<'moved'>): Details {
  const { by, decision, move, comment } = event;
  const record = viewer.run.moves.find((made) => made.decision === decision && made.by === by.sub);
  const open = {
    step: record?.step,
    by: by.sub,
    actor: record?.actor,
    decision_id: decision,
    move,
  };
  if (by.sub !== viewer.caller.sub && !viewer.sees(record?.private ?? true)) return open;
  return {
    ...open,
    comment: comment && viewer.text(comment),
    data: event.arguments && viewer.value(event.arguments),
    // A digest would confirm a guess at a private value in the request.
    request_digest: viewer.sees(holdsPrivateData(viewer.run)) ? event.request : undefined,
  };
}

function detailsOf(viewer: Viewer, event: RunEvent): Details {
  switch (event.type) {
    case 'started':
      return {
        by: event.initiator,
        data: viewer.sees(false) ? viewer.value(event.goal, 'goal') : undefined,
      };
    case 'remembered':
      // Shared memory holds the results of other callers' runs, which this caller may not see.
      return viewer.sees(true)
        ? { run_id: event.from, data: viewer.value(writeJson(event.notes)) }
        : {};
    case 'moved':
      return moveDetails(viewer, event);
    case 'claimed':
    case 'released':
      return { by: event.by.sub, decision_id: event.decision };
    case 'signal_received': {
      const sees = viewer.sees(viewer.run.provenance.get(`signals.${event.signal}`)?.private);
      const data = sees ? viewer.value(event.data) : undefined;
      return { by: event.sender, signal: event.signal, data };
    }
    case 'cancel_requested':
      return { by: event.by?.sub };
    case 'resumed':
      return {
        by: event.by?.sub,
        data: event.limits && new RawJson(writeJson(writtenLimits(event.limits))),
      };
    case 'upgraded':
      return { by: event.by.sub, route_version: event.version };
    case 'parked':
      return { failure: { code: event.failure.code, message: event.failure.message } };
    case 'restored':
      return {
        data: new RawJson(writeJson({ cause: event.cause, found_at: timestamp(event.foundAt) })),
      };
    case 'hold_lifted':
      return {
        by: event.liftedBy,
        data: new RawJson(writeJson({ nothing_lost: event.nothingLost ?? false })),
      };
    case 'rebuilt':
    case 'timer_fired':
    case 'worker_lost':
      return {};
    case 'call_sent':
    case 'call_withheld':
    case 'call_ended':
    case 'child_started':
    case 'child_ended':
      return callDetails(viewer, event);
  }
}

export const eventFor = (viewer: Viewer, seq: number, event: RunEvent): EventView => ({
  seq,
  at: timestamp(event.at),
  type: event.type,
  ...detailsOf(viewer, event),
});

/** `run` is the run at that event or any later one. */
export const viewEvent = (run: Run, caller: ViewCaller, seq: number, event: RunEvent): EventView =>
  eventFor(Viewer.onEvent(run, caller, seq), seq, event);
