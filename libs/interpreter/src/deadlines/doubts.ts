// A deadline's `unless` usually keeps a payment from being made twice. Where the run's state makes its
// answer unreliable, an operator decides whether the call is made.
import { compileExpression } from '@interlock/plan';
import type { Draft } from '../draft';
import type { OpenDeadline, Run } from '../run';
import { deadlineOf, updateDeadline } from './open-deadlines';

export const DEADLINE_UNDECIDED = 'DEADLINE_UNDECIDED';

function readsOutput(source: string | undefined, step: string): boolean {
  if (source === undefined) return false;
  const { reads, tests } = compileExpression(source);
  return [...reads, ...tests].some(([root, name = step]) => root === 'outputs' && name === step);
}

/** Call it when a step's write has succeeded, or when the step has started a child that can write. */
export function noteWriter(draft: Draft, step: string): void {
  for (const { index, writers = [] } of draft.run.deadlines) {
    const { unless } = deadlineOf(draft.workflow, index).state.deadline ?? {};
    if (!writers.includes(step) && readsOutput(unless, step)) {
      updateDeadline(draft, index, { writers: [...writers, step] });
    }
  }
}

/** Call it for expressions whose values the run goes on to rely on, and never evaluates again. */
export function noteReader(
  draft: Draft,
  step: string,
  sources: readonly (string | undefined)[],
): void {
  for (const { index, reader } of draft.run.deadlines) {
    const { name } = deadlineOf(draft.workflow, index).task;
    if (reader === undefined && sources.some((source) => readsOutput(source, name))) {
      updateDeadline(draft, index, { reader: step });
    }
  }
}

/** Why the call could repeat a write, although `unless` is false. */
export function doubtAbout(
  { outputs }: Run,
  { writers, reader }: OpenDeadline,
): string | undefined {
  const writer = writers?.find((step) => !outputs.has(step));
  if (writer)
    return `${writer} has begun to write but has no output, so "unless" cannot be trusted`;
  return reader && `${reader} has already gone on as if this call would not be made`;
}
