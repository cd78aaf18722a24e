import { JsonNode, type JsonText, NULL } from '@interlock/json';
import { evaluate, ExpressionError, validate } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { closeGoalSchema } from '../compile/goal-schema';
import { type Document, ofKind } from '../documents/document';
import { type InputValue, sourceOf } from '../documents/inputs';
import type { Library } from '../documents/library';
import { sampleTick, type ScheduleDocument } from '../documents/schedule';
import type { Place, Problems } from '../problems';
import { parseExpression } from './parse-expression';

/** The goal of the tick at `scheduledAt`, in milliseconds. Throws `ExpressionError`. */
export const scheduledGoal = ({ goal }: ScheduleDocument, scheduledAt: number): JsonText =>
  evaluate(sourceOf(goal), { goal: new JsonNode(NULL), outputs: new Map(), scheduledAt });

/** Why a route with this schema would refuse the schedule's goal, judged by one of its ticks. */
export function goalProblem(
  schedule: ScheduleDocument,
  schema: JsonText | undefined,
): string | undefined {
  try {
    const goal = scheduledGoal(schedule, sampleTick(schedule.cron));
    return schema && validate(schema, goal, 'goal');
  } catch (error) {
    if (error instanceof ExpressionError) return error.message.slice(-300);
    throw error;
  }
}

function checkExpressions(value: InputValue, place: Place, problems: Problems): void {
  if (typeof value !== 'string') {
    for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      checkExpressions(inner, place.at(key), problems);
    }
    return;
  }
  const expression = parseExpression(value);
  const advice = `write constant text as '"text"'`;
  if (typeof expression === 'string') {
    return problems.error(place, 'INVALID_EXPRESSION', `${expression}; ${advice}`);
  }
  const [unknown] = expression.reads.find(([root]) => root !== 'scheduled_at') ?? [];
  if (unknown !== undefined) {
    const message = `a schedule's goal can read only scheduled_at, not ${quoted(unknown)}; ${advice}`;
    problems.error(place, 'UNKNOWN_VARIABLE', message);
  } else if (expression.calendars.length > 0) {
    const message = "a schedule's goal has no calendars; count business days in the route";
    problems.error(place, 'UNKNOWN_CALENDAR', message);
  }
}

/** Checks that each schedule names a route, and gives it a goal that it accepts. */
export function checkSchedules(
  documents: readonly Document[],
  library: Library,
  problems: Problems,
): void {
  for (const { content, place } of ofKind(documents, 'schedule')) {
    const before = problems.errorCount;
    const route = library.follow('route', content.route_id, place.at('route_id'));
    checkExpressions(content.goal, place.at('goal'), problems);
    if (!route || problems.errorCount > before) continue;
    const problem = goalProblem(content, closeGoalSchema(route.content.goal_schema));
    if (!problem) continue;
    const message = `this cannot start route ${quoted(route.id)}: ${problem}`;
    problems.error(place.at('goal'), 'INVALID_GOAL', message);
  }
}
