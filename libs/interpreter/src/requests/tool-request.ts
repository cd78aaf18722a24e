import { fieldsOf, type JsonText, objectOf, quote } from '@interlock/json';
import {
  type FieldPath,
  goalPaths,
  memoize,
  placedFieldsOf,
  type Tool,
  validate,
} from '@interlock/plan';
import { type StoredCallRequest, withBody } from '../changes/stored-request';
import { type Part, writeJsonText } from '../changes/text';
import { type ChosenNotes, noteList } from '../data/notes';
import { learnSecrets, omit } from '../data/secrets';
import type { Draft } from '../draft';
import { StepError } from '../step-error';
import { address } from './address';
import type { RequestContext, Fields } from './request-context';

/** The parts of the goal that the route, one of its tools or its parent redacts. */
export const redactedGoalPaths = ({
  plan,
  run,
}: Pick<Draft, 'plan' | 'run'>): readonly FieldPath[] =>
  run.redactedGoal.length > 0 ? [...goalPaths(plan), ...run.redactedGoal] : goalPaths(plan);

/**
 * A goal's field without its redacted parts, for a receiver that does not name it. Undefined if
 * nothing is left.
 */
export const unnamedField = (
  name: string,
  json: JsonText,
  paths: readonly FieldPath[],
): JsonText | undefined =>
  paths.some(([first = '*']) => first === name || first === '*')
    ? fieldsOf(omit(objectOf([[name, json]]), paths)).get(name)
    : json;

/** The goal's fields. What is redacted goes only where it is asked for by name. */
export function goalFields(
  context: RequestContext,
  named: readonly string[],
): Map<string, JsonText> {
  const paths = named.includes('*') ? [] : redactedGoalPaths(context.draft);
  const fields = new Map<string, JsonText>();
  for (const [name, json] of context.goalFields) {
    const kept = named.includes(name) ? json : unnamedField(name, json, paths);
    if (kept) fields.set(name, kept);
  }
  return fields;
}

export function checkInput(owner: string, schema: JsonText | undefined, body: JsonText): void {
  const problem = schema && validate(schema, body, 'body');
  if (problem)
    throw new StepError('INVALID_INPUT', `the request to ${owner} is not valid: ${problem}`);
}

/** An object as parts, so that history can name a long value instead of repeating it. */
export function bodyParts(fields: Iterable<readonly [string, JsonText | Part[]]>): Part[] {
  const parts: Part[] = [];
  for (const [name, value] of fields) {
    parts.push(`${parts.length > 0 ? ',' : '{'}${quote(name)}:`);
    if (typeof value === 'string') parts.push(value);
    else parts.push(...value);
  }
  parts.push(parts.length > 0 ? '}' : '{}');
  return parts;
}

/** The fields that a tool asks for by name. One with `send: all` asks for those that it redacts. */
export const namedBy = memoize(({ fields, redact = [], endpoint }: Tool): readonly string[] => [
  ...(fields ?? redact.map(([name = '']) => name)),
  ...placedFieldsOf(endpoint),
]);

function takesNotes({ fields, fromGoal, endpoint }: Tool, added: Fields): boolean {
  if (added.some(([name]) => name === 'notes')) return false;
  return (
    (fromGoal ?? fields)?.includes('notes') ??
    (endpoint.protocol === 'grpc' || endpoint.method !== 'GET')
  );
}

/** The goal's fields, then `notes`, then `added`; a later source wins. */
export function toolRequest(
  context: RequestContext,
  tool: Tool,
  added: Fields,
): { request: StoredCallRequest; notes?: ChosenNotes } {
  const { draft } = context;
  const fields = goalFields(context, namedBy(tool));
  for (const name of fields.keys())
    if (tool.fromGoal?.includes(name) === false) fields.delete(name);
  const notes = takesNotes(tool, added) ? context.notes() : undefined;
  const notesParts = notes && ['[', noteList(notes, { as: 'intact', between: ',' }), ']'];
  if (notesParts) fields.set('notes', writeJsonText(draft.run, notesParts));
  for (const [name, json] of added) fields.set(name, json);
  for (const name of fields.keys()) if (tool.fields?.includes(name) === false) fields.delete(name);

  if (tool.redact ?? tool.inputSchema) {
    const body = objectOf(fields);
    learnSecrets(draft, body, tool.redact ?? []);
    checkInput(tool.id, tool.inputSchema, body);
  }
  const { target, sent } = address(tool, fields, tool.fields ?? added.map(([name]) => name));
  const body = bodyParts(
    sent.map(([name, json]) => [name, name === 'notes' && notesParts ? notesParts : json]),
  );
  return { request: withBody(target, body), notes };
}
