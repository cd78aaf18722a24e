export const TELLER = { sub: 'teller-1' };
export const OPERATOR = { sub: 'operator-1', human: true, roles: ['operator'] };
export const APPROVER = { sub: 'approver-a', human: true, roles: ['approver'] };

/** A capability that posts to `/<id>` on the service `bank`, is sent everything, and retries quickly. */
export const tool = (id: string, more: object = {}) => ({
  capability: id,
  invoke: { service: 'bank', method: 'POST', url: `/${id}` },
  ...('input_schema' in more ? {} : { send: 'all' }),
  retry: { attempts: 3, backoff: '5ms' },
  ...more,
});

/** A stage list with its route and manifest. A stage given as text calls the tool of that name. */
export function stageList(id: string, written: (string | object)[], route: object = {}) {
  const stages: any[] = written.map((stage) =>
    typeof stage === 'string' ? { id: stage, tool: stage } : stage,
  );
  const tools = stages.flatMap((stage) => [stage.tool, stage.compensate].filter(Boolean));
  return [
    { route: id, workflow_id: id, ...(tools.length > 0 && { tool_manifest: id }), ...route },
    { workflow: id, stages },
    ...(tools.length > 0 ? [{ manifest: id, tools: [...new Set(tools)] }] : []),
  ];
}

export const asYaml = (documents: object[]) =>
  documents.map((document) => JSON.stringify(document)).join('\n---\n');

/** A capability that calls the gRPC service `ledger`. */
export const rpc = (id: string, more: object = {}) =>
  tool(id, { invoke: { service: 'ledger', rpc: 'bank.Ledger/Post' }, ...more });

/** A capability `start_<route>` that starts the route as a child. */
export const child = (route: string, ...fields: string[]) => ({
  capability: `start_${route}`,
  kind: 'agent',
  invoke: { route_id: route },
  input_schema: {
    type: 'object',
    properties: Object.fromEntries(fields.map((name) => [name, {}])),
  },
});
