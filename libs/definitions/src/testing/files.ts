import { checkDefinitions } from '../check-definitions';
import { formatProblem } from '../problems';

/** Checks documents, given as YAML text or as values, as the one file `f.yaml`. */
export const check = (...documents) =>
  checkDefinitions([{ path: 'f.yaml', text: fileText(documents) }]);

export const fileText = (documents) =>
  documents.map((doc) => (typeof doc === 'string' ? doc : JSON.stringify(doc))).join('\n---\n');

export const messages = ({ problems }) => problems.map(formatProblem);

export const errorCodes = ({ problems }) =>
  problems.filter(({ severity }) => severity === 'error').map(({ code }) => code);

/** Each problem without its place. */
export const said = (...documents) =>
  messages(check(...documents)).map((text) => text.replace(/^\S+ /, ''));

export const agent = (route, more = {}) => ({
  capability: route,
  kind: 'agent',
  invoke: { route_id: route },
  ...more,
});

export const tool = (id, more = {}) => ({
  capability: id,
  invoke: { service: 'bank', url: `/${id}` },
  ...(!more.input_schema?.properties && more.invoke?.method !== 'GET' && { send: 'all' }),
  ...more,
});

/** A route, its workflow and, when it is given tools, their manifest. */
export const routeOf = (id, workflow, tools = [], more = {}) => [
  { workflow: id, ...(Array.isArray(workflow) ? { stages: workflow } : { states: workflow }) },
  { route: id, workflow_id: id, ...(tools.length > 0 && { tool_manifest: id }), ...more },
  ...(tools.length > 0 ? [{ manifest: id, tools }] : []),
];

/** The route `r`, with a manifest of all the capabilities among `documents`. */
export const routeWith = (workflow, documents, more = {}) => [
  ...routeOf(
    'r',
    workflow,
    documents.flatMap(({ capability }) => capability ?? []),
    more,
  ),
  ...documents,
];

/** The first route of documents that must have no error. */
export function compiled(...documents) {
  const result = check(...documents);
  if (!result.ok) throw new Error(messages(result).join('\n'));
  return result.routes[0];
}
