import { fieldsOf, type JsonText, NULL } from '@interlock/json';
import type { Executor, Inputs, ModelExecutor, Task } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import { refuseKeys } from '../documents/keys';
import { propertiesOf, requiredOf } from '../documents/schemas';
import type { Answer, Step } from '../documents/workflow';
import type { Place } from '../problems';
import { expression, type StepContext } from './compilation';
import { systemMessage } from './system-messages';

type Written = Readonly<Record<string, string>> | undefined;

function declaredTypes(field: JsonText | undefined): string[] | undefined {
  const type = fieldsOf(field ?? NULL).get('type');
  return type && [JSON.parse(type) as string | string[]].flat();
}

/** Compiles the `input` at the context's place, for a request that must fit `schema`. */
export function compileInputs(input: Written, context: StepContext, schema?: JsonText): Inputs {
  if (!input) return [];
  const fields = fieldsOf(fieldsOf(schema ?? NULL).get('properties') ?? NULL);
  return Object.entries(input).map(([name, source]) => {
    const place = context.place.at('input', name);
    if (fields.size > 0 && !fields.has(name)) {
      const message = `the tool's "input_schema" has no property ${quoted(name)}`;
      context.problems.error(place.key, 'UNKNOWN_FIELD', message + didYouMean(name, fields.keys()));
    }
    return [name, expression(context, source, place, declaredTypes(fields.get(name)))];
  });
}

export function modelExecutor(
  role: ModelExecutor['role'],
  answer: Answer,
  input: Inputs,
  context: StepContext,
): ModelExecutor {
  const { labels, output_schema: outputSchema } = answer;
  if (role !== 'classify') refuseKeys(answer, ['labels'], 'is only for "classify"', context);
  else if (labels) refuseKeys(answer, ['output_schema'], 'cannot stand with "labels"', context);
  if (role === 'query_formulation') {
    refuseKeys(answer, ['output_schema'], 'is not for a query, which is plain text', context);
  }
  const firsts = new Map(labels?.map((label, index) => [label, index] as const).reverse());
  labels?.forEach((label, index) => {
    if (firsts.get(label) === index) return;
    const message = `the label ${quoted(label)} is repeated`;
    context.problems.error(context.place.at('labels', index), 'INVALID_VALUE', message);
  });
  const system = answer.prompt ?? systemMessage(role, context.attachments.prompt?.content);
  return { kind: 'model', role, system, input, labels, outputSchema };
}

export interface ToolUse {
  readonly id: string;
  /** Where the tool is named, and where `join` is written. */
  readonly places: { readonly tool: Place; readonly join: Place };
  readonly input: Written;
  readonly join: boolean | undefined;
}

/** A call to a domain service, or the start of a child route. */
export function toolExecutor({ id, places, input, join }: ToolUse, context: StepContext): Executor {
  const { attachments, problems } = context;
  const capability = attachments.capability(id, places.tool);
  const inputSchema = capability?.content.input_schema;
  const use = { tool: id, input: compileInputs(input, context, inputSchema) };
  const route = capability?.content.invoke.route_id;
  if (capability && route !== undefined) {
    attachments.addChild(route, capability, places.tool);
    const fields = propertiesOf(inputSchema) ?? requiredOf(inputSchema);
    return { kind: 'child', ...use, route, fields, inputSchema, join: join ?? true };
  }
  if (capability && join !== undefined) {
    problems.error(places.join.key, 'MISPLACED_KEY', '"join" is only for a tool of "kind: agent"');
  }
  attachments.addTool(capability, places.tool);
  return { kind: 'tool', ...use };
}

export function scriptExecutor(script: string, input: Written, context: StepContext): Executor {
  const known = context.settings && Object.keys(context.settings.scripts);
  if (known && !known.includes(script)) {
    const message = `the settings have no script ${quoted(script)}${didYouMean(script, known)}`;
    context.problems.error(context.place.at('executor', 'subject'), 'UNKNOWN_SCRIPT', message);
  }
  return { kind: 'script', script, input: compileInputs(input, context) };
}

function compensation({ compensate }: Step, context: StepContext): Task['compensate'] {
  if (compensate === undefined) return undefined;
  const { tool, input } = typeof compensate === 'string' ? { tool: compensate } : compensate;
  const place = context.place.at('compensate');
  const capability = context.attachments.capability(tool, place.at('tool'));
  context.attachments.addTool(capability, place.at('tool'));
  const undoing = { ...context, place, scope: { ...context.scope, finished: context.name } };
  return { tool, input: compileInputs(input, undoing, capability?.content.input_schema) };
}

export const compileTask = (step: Step, executor: Executor, context: StepContext): Task => ({
  name: context.name,
  executor,
  private: step.private || undefined,
  compensate: compensation(step, context),
});
