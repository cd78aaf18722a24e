import { type JsonText, kindOf, NULL, RawJson, textOf, writeJson } from '@interlock/json';
import type { EventOf, Usage } from '../event';
import type { Call } from '../request';
import type { Draft, Run, UnitResult } from '../run';
import { mask, maskText } from '../secrets';
import { type Objection, UNCHANGED } from '../verdict';
import { closeCall, halt, updateCall } from './open-call';
import { succeed } from './succeed';

export const CHILD_REJECTED = 'CHILD_REJECTED';

/** What a child's `started` event takes over from its parent, beside the call's `budget`. */
export const inheritance = (run: Run, call: Call): { secrets?: string[]; private?: boolean } => ({
  ...(run.secrets.size > 0 && { secrets: [...run.secrets] }),
  ...(call.private && { private: true }),
});

/** The event that tells a parent how its child ended. What the child hides stays behind. */
export function childEnded(child: Run, call: number, at: number): EventOf<'child_ended'> {
  const { status, error, usage, wrote, approvedWrite } = child;
  if (status === 'running' || status === 'waiting')
    throw new Error(`run ${child.id} has not ended`);
  const result = mask(child, child.result ?? NULL);
  const message = error?.private ? `${error.step} failed` : maskText(child, error?.message ?? '');
  const failure = error && { error: { code: error.code, message } };
  return { type: 'child_ended', at, call, status, result, ...failure, usage, wrote, approvedWrite };
}

function childResult(id: string | undefined, status: string, result: JsonText): UnitResult {
  const output = writeJson({ run_id: id, status, result: new RawJson(result) });
  // The run's id stays out of the note, so that a later prompt does not differ from run to run.
  return { output, notes: kindOf(result) === 'null' ? [] : [textOf(result)] };
}

function noteChild({ run }: Draft, call: Call, id: string, counted?: Usage): void {
  if (!run.step) return;
  run.step = {
    ...run.step,
    children: run.step.children.set(call.index, { run: id, counted }),
  };
}

export function applyChildStarted(draft: Draft, event: EventOf<'child_started'>): Objection {
  const { run } = draft;
  const call = run.calls.find(({ id }) => id === event.call);
  if (call?.status !== 'ready' || call.request.kind !== 'child') return UNCHANGED;
  if (!call.child) run.children = run.children.push({ step: call.step, run: event.child });
  if (run.step?.approved) run.approvedWrite = true;
  if (call.request.join) {
    updateCall(draft, call, { status: 'sent', child: event.child });
    return undefined;
  }
  closeCall(draft, call);
  run.granted = {
    modelCalls: run.granted.modelCalls + (call.budget?.maxModelCalls ?? 0),
    tokens: run.granted.tokens + (call.budget?.maxTokens ?? 0),
  };
  succeed(draft, call, childResult(event.child, 'running', NULL));
  return undefined;
}

export function applyChildEnded(draft: Draft, event: EventOf<'child_ended'>): Objection {
  const { run } = draft;
  const call = run.calls.find(({ id }) => id === event.call);
  if (call?.status !== 'sent' || call.child === undefined) return UNCHANGED;
  const { status, usage, error } = event;
  closeCall(draft, call);

  // A child that was resumed reports its whole usage again.
  const before = run.step?.children.get(call.index)?.counted;
  const total = (key: keyof Usage): number => run.usage[key] + usage[key] - (before?.[key] ?? 0);
  run.usage = {
    steps: total('steps'),
    modelCalls: total('modelCalls'),
    inputTokens: total('inputTokens'),
    outputTokens: total('outputTokens'),
  };
  noteChild(draft, call, call.child, usage);
  run.approvedWrite ||= event.approvedWrite;

  if (status === 'completed') {
    const effect = event.wrote ? 'write' : 'read';
    succeed(draft, { ...call, effect }, childResult(call.child, status, event.result));
  } else {
    const why = error ? ` with ${error.code}: ${error.message}` : '';
    const message = `the child run ${call.child} ended as ${status}${why}`;
    halt(draft, call, { code: `CHILD_${status.toUpperCase()}`, message });
  }
  return undefined;
}
