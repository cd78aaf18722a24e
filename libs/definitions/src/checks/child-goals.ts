import { childWorkflow, type Plan } from '@interlock/plan';
import { listed, quoted } from '@interlock/text';
import { type Compilation, placeOf } from '../compile/compilation';
import { allowedOf, requiredOf } from '../documents/schemas';
import { callSitesOf } from '../flow/call-sites';

/** A child gets only the fields that are named for it, and they must fit its `goal_schema`. */
export function checkChildGoals(plan: Plan, compilation: Compilation): void {
  if (plan.children.length === 0) return;
  const { problems, goalSchema: ownSchema } = compilation;
  const inGoal = allowedOf(ownSchema);
  for (const { state, transition, task, purpose } of callSitesOf(plan.workflow)) {
    if (purpose !== 'task' || task?.executor.kind !== 'child') continue;
    const place = placeOf(compilation, state.id, transition?.name, task.name);
    if (!place) continue;
    const { route, fields, input } = task.executor;
    const { goalSchema } = childWorkflow(plan, route);
    const passed = fields.filter((name) => inGoal?.includes(name) ?? true);
    const given = new Set([...passed, ...input.map(([name]) => name)]);

    const missing = requiredOf(goalSchema).filter((name) => !given.has(name));
    if (missing.length > 0) {
      const source = missing.some((name) => fields.includes(name))
        ? `this route's "goal_schema"`
        : `the capability's "input_schema"`;
      const message = `route ${quoted(route)} requires ${listed(missing)} in its goal; name it in "input" or in ${source}`;
      problems.error(place, 'MISSING_FIELD', message);
    }
    const allowed = allowedOf(goalSchema);
    const refused = [...given].filter((name) => allowed?.includes(name) === false);
    if (refused.length > 0) {
      const message = `route ${quoted(route)} refuses ${listed(refused)} in its goal; leave it out, or add it to the properties of that route's "goal_schema"`;
      problems.error(place, 'UNKNOWN_FIELD', message);
    }
  }
}
