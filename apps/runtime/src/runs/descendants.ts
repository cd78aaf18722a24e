import { type Caller, effectsOf, mayCancel, type Run } from '@interlock/interpreter';
import { ServiceError } from '@interlock/service';
import type { RunReader } from './run-reader';
import type { RunSnapshot } from './run-snapshot';

/** The children that a run waits for, and theirs. */
async function* awaitedDescendants(
  { run, row }: RunSnapshot,
  reader: RunReader,
): AsyncGenerator<Run> {
  for (const effect of effectsOf(run)) {
    if (effect.kind !== 'await_child' || !effect.call.child) continue;
    const child = await reader.read(row.route.namespace, effect.call.child);
    if (!child) continue;
    yield child.run;
    yield* awaitedDescendants(child, reader);
  }
}

/** Whether an awaited descendant will change without anyone's move: it is not waiting, or a cancel is on its way. */
export async function hasBusyChildren(parent: RunSnapshot, reader: RunReader): Promise<boolean> {
  for await (const child of awaitedDescendants(parent, reader)) {
    if (child.status !== 'waiting' || (parent.run.stop && !child.stop)) return true;
  }
  return false;
}

/** A cancel reaches joined children, so the caller needs the right to cancel each of them. */
export async function checkMayCancelChildren(
  parent: RunSnapshot,
  caller: Caller,
  reader: RunReader,
): Promise<void> {
  if (caller.roles.includes('operator')) return;
  for await (const child of awaitedDescendants(parent, reader)) {
    if (mayCancel(child, caller)) continue;
    const why = `after the approved write of its child ${child.id}`;
    throw new ServiceError('FORBIDDEN', `${why}, only an operator may cancel this run`);
  }
}
