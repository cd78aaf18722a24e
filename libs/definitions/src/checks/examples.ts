import { kindOf } from '@interlock/json';
import { validate } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { Compilation } from '../compile/compilation';

/** A route's example must be a goal that the route would accept. */
export function checkExamples({ route, goalSchema, problems }: Compilation): void {
  if (!route) return;
  for (const [name, goal] of Object.entries(route.content.examples ?? {})) {
    const problem =
      kindOf(goal) === 'object'
        ? goalSchema && validate(goalSchema, goal, 'goal')
        : "it must be a mapping of the goal's fields";
    if (!problem) continue;
    const message = `the example ${quoted(name)} would be refused: ${problem}`;
    problems.error(route.place.at('examples', name), 'INVALID_EXAMPLE', message);
  }
}
