import { type JsonText, kindOf, NULL, RawJson, textOf, writeJson } from '@interlock/json';
import { childCanWrite } from '@interlock/plan';
import { giveUp } from '../calls/fail-call';
import { closeCalls, updateCall } from '../calls/open-call';
import { succeed } from '../calls/succeed';
import { record, updateRun } from '../changes/record';
import { addEvidence } from '../controls/preconditions';
import { addSecrets } from '../data/secrets';
import { noteWriter } from '../deadlines/doubts';
import type { Draft } from '../draft';
import type { EventOf, Usage } from '../events/event';
import { type NotApplied, UNCHANGED } from '../refusal';
import type { Call } from '../request';
import type { UnitResult } from '../step';

function childResult(id: string | undefined, status: string, result: JsonText): UnitResult {
  const output = writeJson({ run_id: id, status, result: new RawJson(result) });
  // The run's id stays out of the note, so that a later prompt does not differ from run to run.
  return { output, notes: kindOf(result) === 'null' ? [] : [textOf(result)] };
}

export function applyChildStarted(draft: Draft, event: EventOf<'child_started'>): NotApplied {
  const { run } = draft;
  const call = run.calls.find(({ id }) => id === event.call);
  if (call?.status !== 'ready' || call.request.kind !== 'child') return UNCHANGED;
  if (!call.child) record(draft, 'child_started', { step: call.step, run: event.child });
  updateRun(draft, { interrupts: undefined });
  if (run.step?.approved) updateRun(draft, { approvedWrite: true });
  if (run.deadlines.length > 0 && childCanWrite(draft.plan, call.request.route)) {
    noteWriter(draft, call.step);
  }
  if (call.request.join) {
    updateCall(draft, call, { status: 'sent', child: event.child });
    return undefined;
  }
  closeCalls(draft, [call]);
  const granted = {
    modelCalls: run.granted.modelCalls + (call.budget?.maxModelCalls ?? 0),
    tokens: run.granted.tokens + (call.budget?.maxTokens ?? 0),
  };
  updateRun(draft, { granted });
  succeed(draft, call, childResult(event.child, 'running', NULL));
  return undefined;
}

/** A child that was resumed reports its whole usage again. */
function countUsage(draft: Draft, { index }: Call, usage: Usage): void {
  const before = draft.run.step?.children.get(index)?.counted;
  const more = (key: keyof Usage): number => usage[key] - (before?.[key] ?? 0);
  record(draft, 'used', {
    steps: more('steps'),
    modelCalls: more('modelCalls'),
    inputTokens: more('inputTokens'),
    outputTokens: more('outputTokens'),
  });
}

export function applyChildEnded(draft: Draft, event: EventOf<'child_ended'>): NotApplied {
  const { run } = draft;
  const call = run.calls.find(({ id }) => id === event.call);
  if (call?.status !== 'sent' || call.child === undefined) return UNCHANGED;
  const { status, usage, error, suppliers } = event;
  const lastingWrite = (status !== 'completed' && event.lastingWrite) || undefined;
  closeCalls(draft, [call]);
  countUsage(draft, call, usage);
  record(draft, 'unit_child', { index: call.index, run: call.child, counted: usage, lastingWrite });
  updateRun(draft, {
    approvedWrite: run.approvedWrite || event.approvedWrite,
    lastingWrite: run.lastingWrite ?? lastingWrite,
  });
  addSecrets(draft, event.secrets ?? []);
  for (const evidence of event.evidence ?? []) addEvidence(draft, evidence);

  if (status === 'completed') {
    const effect = event.wrote ? 'write' : 'read';
    const result = childResult(call.child, status, event.result);
    succeed(draft, { ...call, effect }, { ...result, private: event.private, suppliers });
  } else {
    const why = error ? ` with ${error.code}: ${error.message}` : '';
    const message = `the child run ${call.child} ended as ${status}${why}`;
    giveUp(draft, call, { code: `CHILD_${status.toUpperCase()}`, message });
  }
  return undefined;
}
