import {
  arrayOf,
  fieldsOf,
  type JsonText,
  kindOf,
  objectOf,
  textOf,
  itemsOf,
} from '@interlock/json';
import { evaluate, type Scope } from '../../expressions/compile-expression';
import { validate } from '../../json-schema';
import type { Inputs, Tool } from '../../plan';
import type { ToolRequest } from '../request';
import type { Draft } from '../run';
import { learnSecrets, omit, routePaths } from '../secrets';
import { StepError } from '../step-error';

const PLACEHOLDER = /\{([^{}/]+)\}/g;

const placeholdersOf = (url: string): string[] =>
  Array.from(url.matchAll(PLACEHOLDER), ([, name = '']) => name);

export type Fields = readonly (readonly [string, JsonText])[];

export const evaluateInputs = (input: Inputs, scope: Scope): Fields =>
  input.map(([name, source]) => [name, evaluate(source, scope)]);

/** The goal's fields. A redacted one goes only where it is asked for by name. */
export function goalFields(
  { workflow, run }: Draft,
  named: readonly string[],
): Map<string, JsonText> {
  const hidden = routePaths(workflow, 'goal').filter(([name = '']) => !named.includes(name));
  if (hidden.length > 0) return fieldsOf(omit(run.goal.json, hidden));
  return new Map(Array.from(run.goal.fields, ([name, node]) => [name, node.json]));
}

export function checkInput(owner: string, schema: JsonText | undefined, body: JsonText): void {
  const problem = schema && validate(schema, body, 'body');
  if (problem)
    throw new StepError('INVALID_INPUT', `the request to ${owner} is not valid: ${problem}`);
}

function escaped(name: string, json: JsonText): string {
  const text = textOf(json);
  if (/\p{Cs}/u.test(text)) {
    throw new StepError('INVALID_INPUT', `${name} holds half a surrogate pair, which a URL cannot`);
  }
  return encodeURIComponent(text);
}

function segment(name: string, json: JsonText | undefined): string {
  const usable = json && ['string', 'number', 'boolean'].includes(kindOf(json));
  // Servers resolve `.` and `..` even when they are escaped, and an empty segment names another path.
  if (usable && !/^\.{0,2}$/.test(textOf(json))) return escaped(name, json);
  throw new StepError('INVALID_INPUT', `the URL needs ${name} as text other than "", "." and ".."`);
}

/** Aims a body at a tool's endpoint. With GET, only the `named` fields go, in the query. */
export function address(
  tool: Tool,
  fields: Map<string, JsonText>,
  named: readonly string[],
): ToolRequest {
  const { id, endpoint, effect, timeoutMs } = tool;
  const shared = { tool: id, service: endpoint.service, effect, timeoutMs };
  if (endpoint.protocol === 'grpc') {
    return { kind: 'grpc', ...shared, rpc: endpoint.rpc, body: objectOf(fields) };
  }
  const inPath = new Set<string>();
  let path = endpoint.url.replace(PLACEHOLDER, (_, name: string) => {
    inPath.add(name);
    return segment(name, fields.get(name));
  });
  let sent = [...fields];
  if (endpoint.method === 'GET') {
    sent = sent.filter(([name]) => inPath.has(name) || named.includes(name));
    const query = sent
      .filter(([name, json]) => !inPath.has(name) && json !== 'null')
      .flatMap(([name, json]) =>
        (kindOf(json) === 'array' ? itemsOf(json) : [json]).map(
          (value) => `${encodeURIComponent(name)}=${escaped(name, value)}`,
        ),
      );
    if (query.length > 0) path += (path.includes('?') ? '&' : '?') + query.join('&');
  }
  return { kind: 'http', ...shared, method: endpoint.method, path, body: objectOf(sent) };
}

/** The goal's fields, then `notes`, then `added`; a later source wins. */
export function toolRequest(draft: Draft, tool: Tool, added: Fields): ToolRequest {
  const { endpoint, redact = [] } = tool;
  const inUrl = endpoint.protocol === 'http' ? placeholdersOf(endpoint.url) : [];
  const fields = goalFields(draft, [
    ...(tool.fields ?? redact.map(([name = '']) => name)),
    ...inUrl,
  ]);
  if (tool.fields?.includes('notes') ?? true) fields.set('notes', arrayOf(draft.run.notes));
  for (const [name, json] of added) fields.set(name, json);
  for (const name of fields.keys()) if (tool.fields?.includes(name) === false) fields.delete(name);

  const body = objectOf(fields);
  learnSecrets(draft, body, redact);
  checkInput(tool.id, tool.inputSchema, body);
  return address(tool, fields, tool.fields ?? added.map(([name]) => name));
}
