/** A tool that posts the job's id and amount to the ledger's path of the same name. */
export const capability = (id: string, effect: string, more = {}): object => ({
  capability: id.replace('-', '_'),
  invoke: { service: 'ledger', method: 'POST', url: `/${id}` },
  effect,
  timeout: '3s',
  retry: { attempts: 5, backoff: '100ms' },
  input_schema: { type: 'object', properties: { job: {}, amount: {}, payee: {} } },
  ...more,
});

/** A tool that runs a route as a child, for the same job. */
export const childRun = (id: string, routeId: string): object => ({
  capability: id,
  kind: 'agent',
  invoke: { route_id: routeId },
  input_schema: { type: 'object', properties: { job: {}, amount: {} } },
});
