// A fan-out that is entered again after it failed must not repeat the writes that it finished.
import { fieldsOf, objectOf, valueKey } from '@interlock/json';
import { compileExpression, stateOf, tasksOf, type Transition } from '@interlock/plan';
import { effectOf } from '../calls/open-call';
import { record } from '../changes/record';
import type { Draft } from '../draft';
import type { Edge, Run } from '../run';
import type { FinishedUnit, Unit } from '../step';

const keepsUnits = ({ work, silent }: Transition): boolean =>
  !silent && (work?.kind === 'for_each' || work?.kind === 'parallel') && work.again !== 'all';

/** As a run leaves a step. A visit has succeeded only if every item did, and then its branch. */
export function keepFinishedUnits(draft: Draft, target: string, via: Edge['via']): void {
  const { run, workflow } = draft;
  const { step } = run;
  if (!step) return;
  const { transition, units = [], results, children } = step;
  const next = stateOf(workflow, target);
  const isInsideStage = next.name === run.stateName && next.id !== next.name && !next.ending;
  const hasFailedItems = results.some((result) => result?.failed === true);
  if (via === transition && !isInsideStage && !hasFailedItems) {
    const isPartial = !transition.work && run.finished.get(transition.step)?.at(-1)?.besideFailure;
    if (run.finished.has(transition.step) && !isPartial)
      record(draft, 'units_forgotten', transition.step);
    return;
  }
  if (!keepsUnits(transition)) return;
  const indexes = units.flatMap((unit, index) => {
    const isDone = results.get(index) !== undefined && !results.get(index)?.failed;
    const stands = isDone || children.get(index)?.lastingWrite;
    return unit && stands && effectOf(unit.request) !== 'read' ? index : [];
  });
  if (indexes.length > 0) record(draft, 'units_kept', indexes);
}

/** These differ from visit to visit, whatever the item is. */
const PASSING_VARIABLES = ['now', 'decisions', 'calls'];

function identifier(transition: Transition): (unit: Unit) => string {
  const passing = tasksOf(transition).flatMap(({ name, executor }) => [
    `${name} notes`,
    ...executor.input
      .filter(([, source]) => {
        const { reads } = compileExpression(source);
        return reads.length > 0 && reads.every(([root = '']) => PASSING_VARIABLES.includes(root));
      })
      .map(([field]) => `${name} ${field}`),
  ]);
  return ({ name, request }) => {
    if (request.kind === 'model') return '';
    const fields = [...fieldsOf(request.body)].filter(
      ([key]) => !passing.includes(`${name} ${key}`),
    );
    return `${name} ${valueKey(objectOf(fields))}`;
  };
}

export const finishedBy = (run: Run, transition: Transition): readonly FinishedUnit[] =>
  (keepsUnits(transition) && run.finished.get(transition.step)) || [];

/**
 * Pairs each unit with the finished one that made the same request, one to one. Among equal requests,
 * those for an equal item are paired first.
 */
export function matchFinished(
  finished: readonly FinishedUnit[],
  transition: Transition,
  units: readonly (Unit | undefined)[],
): Map<number, number> {
  const pairs = new Map<number, number>();
  if (finished.length === 0) return pairs;
  const byRequest = identifier(transition);
  const byItem = (unit: Unit): string =>
    `${unit.item && valueKey(unit.item.json)} ${byRequest(unit)}`;
  for (const identify of [byItem, byRequest]) {
    const taken = new Set(pairs.values());
    const free = new Map<string, number[]>();
    for (const [from, { unit }] of [...finished.entries()].reverse()) {
      if (taken.has(from)) continue;
      const identity = identify(unit);
      const same = free.get(identity) ?? [];
      free.set(identity, same);
      same.push(from);
    }
    units.forEach((unit, index) => {
      const from = unit && !pairs.has(index) ? free.get(identify(unit))?.pop() : undefined;
      if (from !== undefined) pairs.set(index, from);
    });
  }
  return pairs;
}
