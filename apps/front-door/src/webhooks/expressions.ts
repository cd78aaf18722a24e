// A webhook's `key` and `id`: CEL over the request's `body` and `headers`.
import { JsonNode, type JsonText, kindOf, NULL, textOf, writeJson } from '@interlock/json';
import { compileExpression, evaluate, ExpressionError, mistakeIn } from '@interlock/plan';
import { invalidRequest } from '@interlock/service';
import type { WebhookSettings } from '@interlock/settings';
import { Name } from '../text-schemas';

const VARIABLES = ['body', 'headers'];

function problemIn(source: string): string | undefined {
  try {
    const { reads, calendars } = compileExpression(source);
    if (calendars.length > 0) return 'has no calendars, so it cannot count business days';
    const [unknown] = reads.find(([root = '']) => !VARIABLES.includes(root)) ?? [];
    if (unknown) return `reads "${unknown}", but has only body and headers`;
    const [, header] =
      reads.find(([root, name]) => root === 'headers' && /[A-Z]/.test(name ?? '')) ?? [];
    if (header) return `must name the header in lower case: headers['${header.toLowerCase()}']`;
    const mistake = mistakeIn(source);
    return mistake && `always fails: ${mistake}`;
  } catch (error) {
    if (error instanceof ExpressionError) return `is not an expression: ${error.message}`;
    throw error;
  }
}

/** What is wrong with the webhooks' expressions, a sentence for each. */
export const expressionProblems = (webhooks: Record<string, WebhookSettings>): string[] =>
  Object.entries(webhooks).flatMap(([name, webhook]) =>
    (['key', 'id'] as const).flatMap((field) => {
      const problem = webhook[field] && problemIn(webhook[field]);
      return problem ? `webhooks.${name}.${field} ${problem}` : [];
    }),
  );

export const readsHeaders = (source: string): boolean =>
  compileExpression(source).reads.some(([root]) => root === 'headers');

/** Gives a function that evaluates an expression over this request, to a key or an id. */
export function nameReader(
  body: JsonText,
  headers: object,
): (what: 'key' | 'id', source: string) => string {
  const scope = {
    goal: new JsonNode(NULL),
    outputs: new Map(),
    body: new JsonNode(body),
    headers: new JsonNode(writeJson({ ...headers })),
  };
  return (what, source) => {
    let json: JsonText;
    try {
      json = evaluate(source, scope);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      throw invalidRequest(`The request has no ${what}: ${error.message.slice(0, 300)}.`);
    }
    const { data } = Name.safeParse(['string', 'number'].includes(kindOf(json)) && textOf(json));
    if (data !== undefined) return data;
    throw invalidRequest(
      `The ${what}, \`${source}\`, must be a number, or 1 to 256 characters of text with no control character.`,
    );
  };
}
