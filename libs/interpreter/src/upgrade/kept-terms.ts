// What a run keeps whatever the new version says: the times that it was given, and its masks.
import { exitsOf, memoize, type Plan, tasksOf, type Workflow } from '@interlock/plan';
import { record, updateRun } from '../changes/record';
import { isPrivateOutput } from '../data/provenance';
import { deadlineOf } from '../deadlines/open-deadlines';
import type { Draft } from '../draft';
import type { OpenDeadline, Run } from '../run';

const transitionsOf = ({ workflow }: Plan): ReturnType<typeof exitsOf> =>
  workflow.states.flatMap(exitsOf);

/** The steps and tasks that the plan marks as private. */
const privateNamesOf = memoize((plan: Plan): ReadonlySet<string> => {
  const transitions = transitionsOf(plan);
  return new Set([
    ...transitions.flatMap((transition) => (transition.private ? transition.step : [])),
    ...transitions.flatMap(tasksOf).flatMap((task) => (task.private ? task.name : [])),
  ]);
});

/** The run's plan, after those earlier ones whose `private` is all that still hides one of its outputs. */
export function plansThatHide(plans: readonly Plan[], plan: Plan, run: Run): Plan[] {
  const hides = (earlier: Plan): boolean =>
    [...privateNamesOf(earlier)].some(
      (name) => isPrivateOutput(run, name) && !privateNamesOf(plan).has(name),
    );
  return [...plans.filter(hides), plan];
}

/**
 * The new plan, for going through the history. What was private stays so, and a `for_each` opens its
 * items in the order in which they were answered.
 */
export function planForHistory(past: Plan, next: Plan): Plan {
  const before = transitionsOf(past);
  const hidden = privateNamesOf(past);
  const paces = new Map(
    before.flatMap(({ work }) =>
      work?.kind === 'for_each' ? [[work.task.name, work.concurrency]] : [],
    ),
  );
  const plan = structuredClone(next);
  for (const transition of transitionsOf(plan)) {
    const { work } = transition;
    if (work?.kind === 'for_each') work.concurrency = paces.get(work.task.name) ?? work.concurrency;
    if (hidden.has(transition.step)) transition.private = true;
    for (const task of tasksOf(transition)) if (hidden.has(task.name)) task.private = true;
  }
  return plan;
}

/** Of a wait that both runs are at. Reminders are the new version's. */
export function keepWaitTimes(draft: Draft, { wait: past }: Run): void {
  const { wait } = draft.run;
  if (!wait || wait.step !== past?.step || wait.kind !== past.kind) return;
  const timers = wait.timers.map((timer) => {
    const at =
      timer.name === 'reminder'
        ? undefined
        : past.timers.find(({ name }) => name === timer.name)?.at;
    return at === undefined || at === timer.at ? timer : { ...timer, at };
  });
  if (timers.some((timer, index) => timer !== wait.timers[index])) record(draft, 'timers', timers);
}

/** A workflow's deadlines by name, as they were when the run first had them. */
export type KnownDeadlines = Map<string, OpenDeadline>;

export const deadlineName = (workflow: Workflow, { index }: OpenDeadline): string =>
  deadlineOf(workflow, index).task.name;

/** A deadline that is new gets a key with the version, since an old one may have had its index. */
export function keepDeadlines(
  draft: Draft,
  known: KnownDeadlines,
  timeLimit: number | undefined,
): void {
  const { run, workflow } = draft;
  if (run.deadline !== undefined && timeLimit !== undefined)
    updateRun(draft, { deadline: timeLimit });
  if (run.deadlines.length === 0) return;
  const deadlines = run.deadlines.map((deadline) => {
    const past = known.get(deadlineName(workflow, deadline));
    return {
      ...deadline,
      at: past?.at ?? deadline.at,
      key: past?.key ?? `${deadline.key}:v${workflow.version}`,
    };
  });
  updateRun(draft, { deadlines: deadlines.sort((a, b) => a.at - b.at) });
}
