import type { ApplyResult, Problem, RouteDetail, RouteList } from '@interlock/api';
import { parse } from 'yaml';
import type { Access } from './personas';

export interface DefinitionFile {
  readonly path: string;
  readonly text: string;
}

/** The front door refused one of the stack's own calls. */
export class Refused extends Error {
  constructor(readonly problem: Problem) {
    const places = (problem.problems ?? []).map(
      ({ file, line, column, code, message }) => `${file}:${line}:${column}: ${code} ${message}`,
    );
    super([`${problem.code} ${problem.detail}`, ...places].join('\n'));
  }
}

async function call<Reply>(url: string, token: string, body?: object): Promise<Reply> {
  const response = await fetch(url, {
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Refused((await response.json()) as Problem);
  return (await response.json()) as Reply;
}

export const publish = (
  url: string,
  token: string,
  files: readonly DefinitionFile[],
): Promise<ApplyResult> => call(`${url}/v1/apply`, token, { files });

function gateRolesIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const roles = (value as { gate?: { roles?: unknown } }).gate?.roles;
  const own = Array.isArray(roles) ? roles.map(String) : [];
  return [...own, ...Object.values(value).flatMap(gateRolesIn)];
}

export async function publishedAccess(url: string, token: string): Promise<Access> {
  const { routes } = await call<RouteList>(`${url}/v1/routes`, token);
  const details = await Promise.all(
    routes.map(({ route_id }) => call<RouteDetail>(`${url}/v1/routes/${route_id}`, token)),
  );
  const workflows = details.flatMap(({ documents }) =>
    documents.filter(({ kind }) => kind === 'workflow'),
  );
  return {
    claims: [...new Set(routes.flatMap((route) => route.required_claims))],
    roles: [...new Set(workflows.flatMap(({ text }) => gateRolesIn(parse(text))))],
  };
}
