import { childWorkflow, type Plan } from '@interlock/plan';
import { listed, quoted } from '@interlock/text';
import { type Compilation, spotOf } from '../compile/compilation';
import { requiredOf } from '../documents/schemas';
import { callSitesOf } from '../flow/call-sites';

/** A child gets only the fields that are named for it, so one that it requires must be among them. */
export function checkChildGoals(plan: Plan, { places, problems }: Compilation): void {
  if (plan.children.length === 0) return;
  for (const { state, transition, task, purpose } of callSitesOf(plan.workflow)) {
    if (purpose !== 'task' || task?.executor.kind !== 'child') continue;
    const { route, fields, input } = task.executor;
    const given = new Set([...fields, ...input.map(([name]) => name)]);
    const missing = requiredOf(childWorkflow(plan, route).goalSchema).filter(
      (name) => !given.has(name),
    );
    const place =
      places.get(spotOf(state.id, transition?.name, task.name)) ??
      places.get(spotOf(state.id, transition?.name)) ??
      places.get(state.id);
    if (missing.length === 0 || !place) continue;
    const message = `route ${quoted(route)} requires ${listed(missing)} in its goal; name it in "input" or in the capability's "input_schema"`;
    problems.error(place, 'MISSING_FIELD', message);
  }
}
