import { type JsonText, kindOf, NULL, RawJson, textOf, writeJson } from '@interlock/json';
import type { EventOf, Usage } from '../event';
import type { Call } from '../request';
import type { Draft, UnitResult } from '../run';
import { callOf, closeCall, halt, updateCall } from './open-call';
import { succeed } from './succeed';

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

export function applyChildStarted(draft: Draft, event: EventOf<'child_started'>): void {
  const { run } = draft;
  const call = callOf(draft, event.call);
  if (!call.child) run.children = run.children.push({ step: call.step, run: event.child });
  if (run.step?.approved) run.approvedWrite = true;
  if (call.request.kind === 'child' && call.request.join) {
    updateCall(draft, call, { status: 'sent', child: event.child });
    return;
  }
  closeCall(draft, call);
  run.granted = {
    modelCalls: run.granted.modelCalls + (call.budget?.maxModelCalls ?? 0),
    tokens: run.granted.tokens + (call.budget?.maxTokens ?? 0),
  };
  succeed(draft, call, childResult(event.child, 'running', NULL));
}

export function applyChildEnded(draft: Draft, event: EventOf<'child_ended'>): void {
  const { run } = draft;
  const call = callOf(draft, event.call);
  if (call.child === undefined) throw new Error(`call ${call.id} has started no child`);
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
}
