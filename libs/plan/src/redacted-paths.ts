// Finds the paths at which redacted values enter a run. Each value is hidden from the moment that
// it arrives, and not only once the tool that redacts it is called.
import { valueSources } from './expressions/value-sources';
import { childWorkflow, exitsOf, tasksOf, toolOf } from './lookup';
import { memoize } from './memoize';
import type { Plan, Workflow } from './plan';
import type { State, Transition } from './state';
import type { FieldPath, Inputs } from './terms';
import type { Executor, Task } from './work';

/** The paths that lie under `prefix`, without it. */
const under = (paths: readonly FieldPath[], prefix: readonly string[]): FieldPath[] =>
  paths
    .filter((path) => prefix.every((name, index) => [name, '*'].includes(path[index] ?? name)))
    .map((path) => path.slice(prefix.length));

export const routePaths = (workflow: Workflow, ...prefix: string[]): FieldPath[] =>
  under(workflow.redact ?? [], prefix);

const toolPaths = memoize((workflow: Workflow): FieldPath[] =>
  workflow.tools.flatMap((tool) => tool.redact ?? []),
);

export const namesField = (path: FieldPath): boolean => path.some((name) => name !== '*');

/** Where an expression stands. */
interface Site {
  readonly state: State;
  readonly transition: Transition;
  readonly task?: Task;
}

/** A redacted field, or one that leads to it, with the values that fill it. */
interface Filling extends Site {
  readonly field: string;
  /** Paths from `goal`, `outputs`, `calls`, `signals` or `args.<step>`. Several are put together into one value. */
  readonly parts: readonly FieldPath[];
}

function fillingsOf(site: Site, input: Inputs, redact: readonly FieldPath[]): Filling[] {
  const { work, step } = site.transition;
  const list = work?.kind === 'for_each' ? work.list : undefined;
  const withStep = (path: FieldPath): FieldPath =>
    path[0] === 'args' ? path.toSpliced(1, 0, step) : path;
  return input.flatMap(([field, expression]) =>
    under(redact, [field])
      .flatMap((path) => valueSources(expression, path, list))
      .map((parts) => ({ ...site, field, parts: parts.map(withStep) })),
  );
}

/** A value that fills a redacted field by itself is as secret as that field. */
const copiesIn = (fillings: readonly Filling[]): FieldPath[] =>
  fillings.flatMap(({ parts }) => (parts.length === 1 ? parts : []));

/** The fillings, and those of each `set` that they copy from. Each path is followed once, since a `set` may read itself. */
function throughSets(fillings: readonly Filling[], sets: readonly Site[]): Filling[] {
  const all = [...fillings];
  const followed = new Set<string>();
  for (const filling of all) {
    for (const copy of copiesIn([filling])) {
      if (followed.has(JSON.stringify(copy))) continue;
      followed.add(JSON.stringify(copy));
      for (const site of sets) {
        const { step, set = [] } = site.transition;
        all.push(...fillingsOf(site, set, under([copy], ['outputs', step])));
      }
    }
  }
  return all;
}

/** The fields of an executor's `input` that whoever receives them redacts. */
function redactedByReceiver(plan: Plan, workflow: Workflow, executor: Executor): FieldPath[] {
  switch (executor.kind) {
    case 'child':
      return ownGoalPaths(plan, childWorkflow(plan, executor.route));
    case 'tool':
      return toolOf(workflow, executor.tool).redact ?? [];
    case 'model':
    case 'script':
      return [];
  }
}

function fillingsIn(plan: Plan, workflow: Workflow): Filling[] {
  const sites = workflow.states.flatMap((state) =>
    exitsOf(state).map((transition) => ({ state, transition })),
  );
  const fillings = sites.flatMap((site) =>
    tasksOf(site.transition).flatMap((task) => {
      const { executor, compensate } = task;
      const calls: Executor[] = compensate
        ? [executor, { ...compensate, kind: 'tool' }]
        : [executor];
      return calls.flatMap((call) =>
        fillingsOf(
          { ...site, task },
          call.input,
          redactedByReceiver(plan, workflow, call).filter(namesField),
        ),
      );
    }),
  );
  return throughSets(
    fillings,
    sites.filter(({ transition }) => transition.set),
  );
}

/** What an `input` copies into a redacted field. */
const copiedPaths = memoize((plan: Plan): ((workflow: Workflow) => FieldPath[]) =>
  memoize((workflow: Workflow): FieldPath[] => copiesIn(fillingsIn(plan, workflow))),
);

const ownGoalPaths = (plan: Plan, workflow: Workflow): FieldPath[] => [
  ...routePaths(workflow, 'goal'),
  ...toolPaths(workflow),
  ...under(copiedPaths(plan)(workflow), ['goal']),
];

/** A goal's fields become tools' fields, so what any tool redacts is hidden from the first prompt on. */
export const goalPaths = memoize((plan: Plan): FieldPath[] =>
  [plan.workflow, ...plan.children].flatMap((workflow) => ownGoalPaths(plan, workflow)),
);

const knownOutputPaths = memoize<Plan, Map<string, FieldPath[]>>(() => new Map());

export function outputPaths(plan: Plan, name: string): FieldPath[] {
  const known = knownOutputPaths(plan);
  const paths = known.get(name) ?? [
    ...routePaths(plan.workflow, 'outputs', name),
    ...toolPaths(plan.workflow).filter(namesField),
    ...under(copiedPaths(plan)(plan.workflow), ['outputs', name]),
  ];
  known.set(name, paths);
  return paths;
}

export const argumentPaths = (plan: Plan, step: string): FieldPath[] =>
  under(copiedPaths(plan)(plan.workflow), ['args', step]);

export const callPaths = (plan: Plan, step: string): FieldPath[] =>
  under(copiedPaths(plan)(plan.workflow), ['calls', step]);

export const signalPaths = (plan: Plan, signal: string): FieldPath[] =>
  under(copiedPaths(plan)(plan.workflow), ['signals', signal]);

function isRedacted(plan: Plan, [root, ...rest]: FieldPath): boolean {
  const [name = '', ...path] = rest;
  const covers = (paths: readonly FieldPath[], part: FieldPath): boolean =>
    under(paths, part).some((left) => left.length === 0);
  if (root === 'goal') return covers(goalPaths(plan), rest);
  if (root === 'calls') return covers(callPaths(plan, name), path);
  if (root === 'signals') return covers(signalPaths(plan, name), path);
  const ofArguments = [...goalPaths(plan).filter(namesField), ...argumentPaths(plan, name)];
  return covers(outputPaths(plan, name), path) || (root === 'args' && covers(ofArguments, path));
}

/** The redacted fields of the plan's own workflow that are made from several values, with those that no rule masks. */
export const unmaskedParts = (plan: Plan): Filling[] =>
  fillingsIn(plan, plan.workflow)
    .filter(({ parts }) => parts.length > 1)
    .map((filling) => ({
      ...filling,
      parts: filling.parts
        .filter((part) => !isRedacted(plan, part))
        // A move's arguments are redacted under the name of its output.
        .map(([root = '', ...rest]) => [root === 'args' ? 'outputs' : root, ...rest]),
    }))
    .filter(({ parts }) => parts.length > 0);
