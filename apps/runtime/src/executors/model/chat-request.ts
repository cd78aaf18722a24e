import type { ModelMessage, ModelRequest } from '@interlock/interpreter';
import { type JsonText, RawJson, writeJson } from '@interlock/json';
import type { ModelSettings } from '@interlock/settings';
import { schemaFit } from './schema-fit';

export type AnswerFormat = ModelSettings['structured_output'];

/** The body of a chat completion request. A field is sent only when something sets it. */
export function chatRequest(
  request: ModelRequest,
  settings: ModelSettings,
  format: AnswerFormat,
): JsonText {
  const { answerSchema, tools } = request;
  return writeJson({
    model: request.name ?? settings.name,
    messages: request.messages,
    temperature: request.temperature,
    [settings.max_tokens_field]: request.maxOutputTokens,
    ...(answerSchema && askForSchema(request.messages, answerSchema, format)),
    ...(tools && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        function: { name, description, parameters: new RawJson(parameters) },
      })),
      tool_choice: 'required',
    }),
  });
}

function askForSchema(
  messages: readonly ModelMessage[],
  schema: JsonText,
  format: AnswerFormat,
): object {
  const fit = schemaFit(schema);
  if (format === 'json_schema' && fit !== 'none') {
    const json_schema = { name: 'answer', schema: new RawJson(schema), strict: fit === 'strict' };
    return { response_format: { type: 'json_schema', json_schema } };
  }
  const instruction = `Answer with only JSON that fits this JSON Schema:\n${schema}`;
  const [first, ...rest] = messages;
  return {
    messages:
      first?.role === 'system'
        ? [{ role: 'system', content: `${first.content}\n\n${instruction}` }, ...rest]
        : [{ role: 'system', content: instruction }, ...messages],
    ...(format === 'json_object' && fit !== 'none' && { response_format: { type: 'json_object' } }),
  };
}
