// A fan-out or a child that is entered again after it failed must not repeat the writes that it made.
import { fieldsOf, objectOf, valueKey } from '@interlock/json';
import {
  childCanWrite,
  compileExpression,
  joinedChildOf,
  stateOf,
  tasksOf,
  type Transition,
  variesByVisit,
} from '@interlock/plan';
import { record, updateStep } from '../changes/record';
import type { Draft } from '../draft';
import { effectOf } from '../request-kinds';
import type { TakenExit, Run } from '../run';
import { finishedKey, type FinishedUnit, type Step } from '../step';
import type { Unit } from '../unit';

function keepsUnits(transition: Transition): boolean {
  const { work, silent } = transition;
  if (silent || !work || work.kind === 'prefetch' || work.again === 'all') return false;
  return work.kind !== 'single' || joinedChildOf(transition) !== undefined;
}

/** Keeps the step's writes and children for its next visit. Returns whether it had any to add. */
function keepUnits(draft: Draft, { transition, units = [], results, children }: Step): boolean {
  if (!keepsUnits(transition)) return false;
  const lone = joinedChildOf(transition);
  if (lone && !childCanWrite(draft.plan, lone.route)) return false;
  const kept = new Set(finishedBy(draft.run, transition).flatMap(({ child }) => child?.run ?? []));
  const indexes = units.flatMap((unit, index) => {
    const child = children.get(index);
    const isDone = results.get(index) !== undefined && !results.get(index)?.failed;
    const stands = (isDone || child?.lastingWrite) && !(child && kept.has(child.run));
    return unit && stands && effectOf(unit.request) !== 'read' ? index : [];
  });
  if (indexes.length > 0) record(draft, 'units_kept', indexes);
  return indexes.length > 0;
}

/**
 * Called as a run leaves a step. A visit has succeeded only if all its items and its branch have.
 */
export function keepFinishedUnits(draft: Draft, target: string, via: TakenExit['via']): void {
  const { run, workflow } = draft;
  const { step } = run;
  if (!step) return;
  const { transition, results } = step;
  const next = stateOf(workflow, target);
  const isInsideStage = next.name === run.stateName && next.id !== next.name && !next.ending;
  const hasFailedItems = results.some((result) => result?.failed === true);
  if (via !== transition || isInsideStage || hasFailedItems) return void keepUnits(draft, step);
  const key = finishedKey(run.stateName, transition);
  const isPartial = !transition.work && run.finished.get(key)?.at(-1)?.besideFailure;
  if (run.finished.has(key) && !isPartial) record(draft, 'units_forgotten', key);
}

/**
 * A move after a failure replaces the failed step, so its finished units are kept here. A `retry`
 * reuses them.
 */
export function keepForRecovery(draft: Draft): void {
  const { step } = draft.run;
  if (step && keepUnits(draft, step)) updateStep(draft, { compared: undefined });
}

/** Only what `input` or a query puts in a request tells it apart. The goal is the same at each visit. */
function identifier(transition: Transition): (unit: Unit) => string {
  const telling = tasksOf(transition).flatMap(({ name, executor }) => [
    `${name} query`,
    ...executor.input
      .filter(([, source]) => !variesByVisit(compileExpression(source).reads))
      .map(([field]) => `${name} ${field}`),
  ]);
  return ({ name, request }) => {
    if (request.kind === 'model') return '';
    const fields = [...fieldsOf(request.body)].filter(([key]) =>
      telling.includes(`${name} ${key}`),
    );
    return `${name} ${valueKey(objectOf(fields))}`;
  };
}

export const finishedBy = (run: Run, transition: Transition): readonly FinishedUnit[] =>
  (keepsUnits(transition) && run.finished.get(finishedKey(run.stateName, transition))) || [];

/**
 * Pairs each unit with the finished one that made the same request, one to one. Among equal requests,
 * those for an equal item are paired first. Last, an item that is the same is paired whatever its request.
 */
export function matchFinished(
  finished: readonly FinishedUnit[],
  transition: Transition,
  units: readonly (Unit | undefined)[],
): Map<number, number> {
  const pairs = new Map<number, number>();
  if (finished.length === 0) return pairs;
  const byRequest = identifier(transition);
  const byItem = (unit: Unit): string => (unit.item ? valueKey(unit.item.json) : byRequest(unit));
  const byBoth = (unit: Unit): string => `${byItem(unit)} ${byRequest(unit)}`;
  for (const identify of [byBoth, byRequest, byItem]) {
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

/** Whether every finished unit has a pair that makes the same request. */
export function areUnchanged(
  finished: readonly FinishedUnit[],
  transition: Transition,
  units: readonly (Unit | undefined)[],
  pairs: ReadonlyMap<number, number>,
): boolean {
  const identify = identifier(transition);
  const isAlike = (unit?: Unit, earlier?: Unit): boolean =>
    unit !== undefined && earlier !== undefined && identify(unit) === identify(earlier);
  return (
    pairs.size === finished.length &&
    [...pairs].every(([index, from]) => isAlike(units[index], finished[from]?.unit))
  );
}
