import { JsonNode, type JsonText, kindOf, textOf } from '@interlock/json';
import { evaluate } from '../expressions/compile-expression';
import { validate } from '../json-schema';
import type { Workflow } from '../plan';
import { tryTo } from './step-error';

/** The route's long-term key for this goal. Undefined if it has none, or `goalProblem` has one. */
function memoryKey({ longTerm }: Workflow, goal: JsonText): string | undefined {
  if (!longTerm) return undefined;
  const { value } = tryTo(() =>
    evaluate(longTerm.key, { goal: new JsonNode(goal), outputs: new Map() }),
  );
  if (!value || !['string', 'number'].includes(kindOf(value))) return undefined;
  return textOf(value).trim() === '' ? undefined : textOf(value);
}

export function goalProblem(workflow: Workflow, goal: JsonText): string | undefined {
  if (kindOf(goal) !== 'object') return 'the goal must be a JSON object';
  const problem = workflow.goalSchema && validate(workflow.goalSchema, goal, 'goal');
  if (problem) return problem;
  if (workflow.longTerm && memoryKey(workflow, goal) === undefined) {
    return `the memory key \`${workflow.longTerm.key}\` must be a number or text that is not empty`;
  }
  return undefined;
}
