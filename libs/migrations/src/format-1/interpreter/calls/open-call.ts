import type { Effect } from '../../plan';
import type { Failure, StepFailure } from '../outcome';
import { type Call, isToolRequest, type Request } from '../request';
import type { Draft } from '../run';

export type CallSpec = Omit<Call, 'id' | 'status' | 'attempt' | 'effect'> & Partial<Call>;

function effectOf(request: Request): Effect {
  if (isToolRequest(request)) return request.effect;
  return request.kind === 'model' ? 'read' : 'write';
}

export function openCall({ run }: Draft, spec: CallSpec): void {
  const call: Call = {
    attempt: 1,
    effect: effectOf(spec.request),
    ...spec,
    id: run.callLog.size + 1,
    status: 'ready',
  };
  const { step, purpose, attempt } = call;
  run.callLog = run.callLog.push({ step, purpose, attempt, private: call.private });
  run.calls = run.calls.concat(call);
}

export function callOf({ run }: Draft, id: number): Call {
  const call = run.calls.find((open) => open.id === id);
  if (!call) throw new Error(`the history names call ${id}, which is not open`);
  return call;
}

export function closeCall({ run }: Draft, call: Call): void {
  run.calls = run.calls.filter(({ id }) => id !== call.id);
}

export function updateCall({ run }: Draft, call: Call, change: Partial<Call>): void {
  run.calls = run.calls.map((open) => (open.id === call.id ? { ...open, ...change } : open));
}

export const failureOf = (call: Call, { code, message, detail }: Failure): StepFailure => ({
  code,
  message,
  detail,
  step: call.step,
  private: call.private,
});

export function halt({ run }: Draft, call: Call, failure: Failure, unknown = false): void {
  run.halts = run.halts.concat({ call, failure: failureOf(call, failure), unknown });
}
