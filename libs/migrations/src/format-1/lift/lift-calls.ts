import type * as today from '@interlock/interpreter';
import type { StepFailure } from '../interpreter/outcome';
import type { Call, Halt } from '../interpreter/request';
import type { Run } from '../interpreter/run';
import { isPrivateTask } from './privacy';

/** A run, with the compensations as they have been lifted. */
export interface Lifting {
  readonly run: Run;
  readonly undo: today.Run['undo'];
}

export function isPrivateCall(lifting: Lifting, call: Call): boolean {
  if (call.private) return true;
  if (call.subject) return isPrivateCall(lifting, call.subject.call);
  if (call.purpose === 'compensate') return lifting.undo.last()?.private ?? false;
  return call.purpose === 'task' && isPrivateTask(lifting.run, call.step, 'executor');
}

export function liftFailure({ run, undo }: Lifting, failure: StepFailure): today.StepFailure {
  const undoing = run.stop && undo.last();
  const hidden =
    isPrivateTask(run, failure.step, 'executor') ||
    (undoing?.step === failure.step && undoing.private);
  return hidden ? { ...failure, private: true } : failure;
}

export const liftCall = (lifting: Lifting, call: Call): today.Call => ({
  ...call,
  subject: call.subject?.call.id,
  failures: call.attempt - 1,
  private: isPrivateCall(lifting, call),
  privateReply: call.private || undefined,
});

export const liftHalt = (lifting: Lifting, { call, failure, unknown }: Halt): today.Halt => ({
  call: liftCall(lifting, call),
  failure: liftFailure(lifting, failure),
  unknown,
});

/** Format 1 took an unknown outcome off this list while `reconcile` was being asked about it. */
export function liftHalts(lifting: Lifting): today.Halt[] {
  const { halts, calls } = lifting.run;
  const asked = calls.flatMap(({ subject }) => subject ?? []);
  return [...halts, ...asked].map((halt) => liftHalt(lifting, halt));
}
