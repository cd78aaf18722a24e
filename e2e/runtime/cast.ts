// The callers and the definitions that these tests are written in.
import { stringify } from 'yaml';

export const DAY_MS = 86_400_000;

export const TELLER = { sub: 'teller-1' };
export const OPERATOR = { sub: 'operator-1', human: true, roles: ['operator'] };
export const AUDITOR = { sub: 'auditor-1', roles: ['auditor'] };
export const approver = (name: string) => ({
  sub: `approver-${name}`,
  human: true,
  roles: ['approver'],
});

export const yaml = (...documents: object[]) =>
  documents.map((document) => stringify(document)).join('---\n');

/** A capability that posts to `/<id>` of the bank. */
export const tool = (id: string, effect = 'write', more = {}) => ({
  capability: id,
  invoke: { service: 'bank', method: 'POST', url: `/${id}` },
  effect,
  ...(!('input_schema' in more) && { send: 'all' }),
  retry: { attempts: 3, backoff: '10ms' },
  ...more,
});

export const childTool = (id: string, route: string, more = {}) => ({
  capability: id,
  kind: 'agent',
  invoke: { route_id: route },
  ...more,
});

/** A route with its stage list, and the manifest of the tools that the stages name. */
export function route(id: string, stages: any[], more = {}) {
  const named = stages
    .flatMap((stage) => stage.parallel ?? stage)
    .flatMap((stage) => [stage.tool, stage.compensate, stage.gate?.notify]);
  const tools = [...new Set(named.filter(Boolean))];
  return [
    { route: id, workflow_id: id, ...(tools.length > 0 && { tool_manifest: id }), ...more },
    { workflow: id, stages },
    ...(tools.length > 0 ? [{ manifest: id, tools }] : []),
  ];
}

export const call = (id: string, more = {}) => ({ id, tool: id, ...more });
export const gate = (id: string, rules = {}) => ({ id, type: 'human_gate', gate: rules });
