// A schedule starts its route with the claims that whoever applied it had, and no others.
import { claimsToStart, type Plan } from '@interlock/plan';
import { listed, quoted } from '@interlock/text';
import { goalProblem } from '../checks/schedules';
import { type Document, ofKind } from '../documents/document';
import { sourceOf } from '../documents/inputs';
import type { Reading } from '../documents/read-documents';
import type { Problems } from '../problems';
import { milliseconds } from '../yaml/fields';
import type { Numbering, Published } from './published';

/** A schedule to store. Whoever applies it must have its `claims`. */
export interface PreparedSchedule {
  readonly id: string;
  readonly version: number;
  readonly description?: string;
  readonly routeId: string;
  readonly cron: string;
  readonly zone: string;
  readonly goalExpression: string;
  readonly allowsOverlap: boolean;
  readonly catchUpMs: number;
  readonly claims: string[];
}

/** The plan that a route's starts get after the apply. Undefined if it was not fetched. */
type ActivePlan = (routeId: string) => Plan | undefined;

function missingClaims(id: string, plan: Plan, { schedules = [] }: Published): string[] {
  const granted = schedules.find((grant) => grant.id === id)?.claims ?? [];
  return claimsToStart(plan).filter((claim) => !granted.includes(claim));
}

const prepare = (
  { id, content }: Document<'schedule'>,
  version: number,
  plan: Plan,
): PreparedSchedule => ({
  id,
  version,
  description: content.description,
  routeId: content.route_id,
  cron: content.cron,
  zone: content.zone,
  goalExpression: sourceOf(content.goal),
  allowsOverlap: content.overlap === 'allow',
  catchUpMs: milliseconds(content.catch_up),
  claims: claimsToStart(plan),
});

/** The schedules in the files that have changed, or whose route now needs more claims. */
export function prepareSchedules(
  { documents }: Reading,
  published: Published,
  numbering: Numbering,
  activePlan: ActivePlan,
  problems: Problems,
): PreparedSchedule[] {
  return ofKind(documents, 'schedule').flatMap((schedule) => {
    const { id, content, place } = schedule;
    const plan = activePlan(content.route_id);
    if (!plan) throw new Error(`the active version of route ${content.route_id} was not fetched`);
    const { version } = numbering.pinOf(schedule);
    if (version === numbering.latestVersion(schedule)) {
      const missing = missingClaims(id, plan, published);
      if (missing.length === 0) return [];
      const message = `route ${quoted(content.route_id)} now needs ${listed(missing)}, so schedule ${quoted(id)} is applied again in your name`;
      problems.warning(place, 'SCHEDULE_RENEWED', message);
    }
    return prepare(schedule, version, plan);
  });
}

/** Warns of each schedule that the files name, or whose route they name, if its ticks will be refused. */
export function warnOfRefusedTicks(
  { documents }: Reading,
  published: Published,
  activePlan: ActivePlan,
  isRetired: (routeId: string) => boolean,
  problems: Problems,
): void {
  const applied = new Map(ofKind(documents, 'schedule').map((each) => [each.id, each]));
  const routes = new Map(ofKind(documents, 'route').map(({ id, place }) => [id, place]));
  const others = ofKind(published.documents, 'schedule').filter(({ id }) => !applied.has(id));
  for (const { id, content, place: own } of [...applied.values(), ...others]) {
    const place = applied.has(id) ? own : routes.get(content.route_id);
    const plan = activePlan(content.route_id);
    if (!place || !plan) continue;
    const missing = applied.has(id) ? [] : missingClaims(id, plan, published);
    const why = isRetired(content.route_id)
      ? 'the route is retired'
      : missing.length > 0
        ? `the route needs ${listed(missing)}; someone who has its claims must apply the schedule again`
        : goalProblem(content, plan.workflow.goalSchema);
    if (!why) continue;
    const message = `schedule ${quoted(id)} will not start route ${quoted(content.route_id)}: ${why}`;
    problems.warning(place, 'SCHEDULE_BLOCKED', message);
  }
}
