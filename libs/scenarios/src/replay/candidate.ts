import { childPlan, exitsOf, type Pause, type Plan, type Work, writePlan } from '@interlock/plan';
import { stepNames } from '../names';

/** A candidate plan, made ready to be compared with one past plan. */
export interface Candidate {
  readonly plan: Plan;
  readonly pastSteps: ReadonlySet<string>;
  /** Child routes that are not as they were. */
  readonly changedChildren: ReadonlySet<string>;
}

const loopsOf = ({ workflow }: Plan): Extract<Work, { kind: 'for_each' }>[] =>
  workflow.states.flatMap(exitsOf).flatMap(({ work }) => (work?.kind === 'for_each' ? [work] : []));

const pollsOf = ({ workflow }: Plan): [string, Extract<Pause, { kind: 'poll' }>][] =>
  workflow.states
    .flatMap(exitsOf)
    .flatMap(({ step, pause }) => (pause?.kind === 'poll' ? [[step, pause]] : []));

/**
 * Items are answered in their recorded order, which a different concurrency would not follow. Polls are
 * answered at their recorded times.
 */
function atPastPace(past: Plan, candidate: Plan): Plan {
  const paces = new Map(loopsOf(past).map(({ task, concurrency }) => [task.name, concurrency]));
  const plan = structuredClone(candidate);
  for (const loop of loopsOf(plan))
    loop.concurrency = paces.get(loop.task.name) ?? loop.concurrency;
  const pastPolls = new Map(pollsOf(past));
  for (const [step, poll] of pollsOf(plan))
    poll.everyMs = pastPolls.get(step)?.everyMs ?? poll.everyMs;
  return plan;
}

function contentOf(plan: Plan, route: string): string | undefined {
  if (!plan.children.some((child) => child.route === route)) return undefined;
  const children = plan.children.map((child) => ({ ...child, version: 0 }));
  return writePlan(childPlan({ ...plan, children }, route));
}

const prepared = new WeakMap<Plan, WeakMap<Plan, Candidate>>();

export function prepareCandidate(past: Plan, plan: Plan): Candidate {
  const byPast = prepared.get(plan) ?? new WeakMap<Plan, Candidate>();
  prepared.set(plan, byPast);
  const candidate = byPast.get(past) ?? {
    plan: atPastPace(past, plan),
    pastSteps: stepNames(past.workflow),
    changedChildren: new Set(
      plan.children
        .map(({ route }) => route)
        .filter((route) => contentOf(plan, route) !== contentOf(past, route)),
    ),
  };
  byPast.set(past, candidate);
  return candidate;
}
