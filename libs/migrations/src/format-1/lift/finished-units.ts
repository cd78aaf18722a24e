import type * as today from '@interlock/interpreter';
import { isToolRequest } from '../interpreter/request';
import type { Departure, Draft, Step } from '../interpreter/run';
import { stateOf } from '../lookup';
import { liftUnit } from './privacy';

/** By run id: the children that made a write and then did not complete, with the index of each. */
export type ChildrenWithWrites = Iterable<readonly [string, number]>;

export function childrenOf(
  { children }: Step,
  childrenWithWrites: ChildrenWithWrites,
): today.Step['children'] {
  let lifted: today.Step['children'] = children;
  for (const [id, index] of childrenWithWrites) {
    const child = children.get(index);
    if (child?.run === id) lifted = lifted.set(index, { ...child, lastingWrite: true });
  }
  return lifted;
}

const itemOf = ({ unit }: today.FinishedUnit): string => `${unit.name} ${unit.item?.json}`;

/** Format 1 sent every item again at each visit. What was finished twice is kept once. */
function merged(
  earlier: readonly today.FinishedUnit[],
  later: readonly today.FinishedUnit[],
): today.FinishedUnit[] {
  const repeats = new Map<string, number>();
  for (const item of later.map(itemOf)) repeats.set(item, (repeats.get(item) ?? 0) + 1);
  const others = earlier.filter((finished) => {
    const left = repeats.get(itemOf(finished)) ?? 0;
    repeats.set(itemOf(finished), left - 1);
    return left <= 0;
  });
  return [...later, ...others];
}

/** What fan-outs and joined children had finished when they failed, once the run has left this step. */
export function finishedAfter(
  finished: today.Run['finished'],
  { step, stateName, succeeded }: Departure,
  { run, workflow }: Draft,
  childrenWithWrites: ChildrenWithWrites,
): today.Run['finished'] {
  const { step: stage, work, silent, target } = step.transition;
  const key = stage === stateName ? stage : `${stateName}/${stage}`;
  const next = stateOf(workflow, target);
  // A stage has succeeded only once its branch has, too.
  const isInsideStage = next.name === stage && next.id !== stage && !next.ending;
  if (succeeded && !isInsideStage) {
    return finished.has(key) ? new Map([...finished].filter(([name]) => name !== key)) : finished;
  }
  if (silent || !work || work.kind === 'prefetch') return finished;
  const children = childrenOf(step, childrenWithWrites);
  if (work.kind === 'single') {
    const { executor } = work.task;
    const mayHaveWritten = run.wrote || children.get(0)?.lastingWrite;
    if (executor.kind !== 'child' || !executor.join || !mayHaveWritten) return finished;
  }

  const kept = (step.units ?? []).flatMap((unit, index): today.FinishedUnit[] => {
    const { request } = unit;
    const [result, child] = [step.results.get(index), children.get(index)];
    const isRead =
      request.kind === 'model' || (isToolRequest(request) && request.effect === 'read');
    if (isRead || !(result ?? child?.lastingWrite)) return [];
    return [{ unit: liftUnit(run, unit, work), result, child }];
  });
  if (kept.length === 0) return finished;
  return new Map(finished).set(key, merged(finished.get(key) ?? [], kept));
}
