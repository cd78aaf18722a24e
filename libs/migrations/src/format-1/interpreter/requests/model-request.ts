import { type JsonText, objectOf, textOf, writeJson } from '@interlock/json';
import type { Scope } from '../../expressions/compile-expression';
import type { ModelExecutor } from '../../plan';
import type { ModelRequest } from '../request';
import type { Draft } from '../run';
import { mask } from '../secrets';
import { evaluateInputs } from './tool-request';

const ANY_BREAK = /[\n\v\f\r\u0085\u2028\u2029]/;

/** Escapes the line breaks that JSON leaves as they are. */
export const oneLine = (json: string): string =>
  json.replace(
    /[\u0085\u2028\u2029]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** A note with a line break stays quoted, so that none of it can pose as an item or a heading. */
function noteLine(note: JsonText): string {
  const text = textOf(note);
  return `- ${ANY_BREAK.test(text) ? oneLine(note) : text}`;
}

export function chatRequest({ workflow }: Draft, system: string, lines: string[]): ModelRequest {
  const { retry, ...model } = workflow.model;
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: lines.join('\n') },
  ] as const;
  return { kind: 'model', ...model, messages };
}

export function modelRequest(draft: Draft, executor: ModelExecutor, scope: Scope): ModelRequest {
  const { run } = draft;
  const { system, input, labels, outputSchema } = executor;
  const line = (label: string, json: JsonText): string => `${label}: ${oneLine(mask(run, json))}`;

  const lines = [line('goal', run.goal.json)];
  if (scope.item) lines.push(line('item', scope.item.json));
  if (input.length > 0) lines.push(line('input', objectOf(evaluateInputs(input, scope))));
  const notes = run.notes.map((note) => noteLine(mask(run, note)));
  const request = chatRequest(
    draft,
    system,
    notes.length > 0 ? lines.concat('prior stage outputs:', notes) : lines,
  );
  return { answerSchema: labels ? labelSchema(labels) : outputSchema, ...request };
}

const labelSchema = (labels: readonly string[]): JsonText =>
  writeJson({
    type: 'object',
    properties: { label: { type: 'string', enum: labels } },
    required: ['label'],
    additionalProperties: false,
  });

/** The same conversation, with the answer that did not fit and what was wrong with it. */
export const repairRequest = (
  request: ModelRequest,
  answer: string,
  fault: string,
): ModelRequest => ({
  ...request,
  messages: [
    ...request.messages,
    { role: 'assistant', content: answer.trim() || '(no answer)' },
    { role: 'user', content: `That answer cannot be used: ${fault}. Answer again.` },
  ],
});
