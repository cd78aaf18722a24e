import type { ApplyResult, Problem, RouteDetail, RouteList } from '@interlock/api';
import { parse } from 'yaml';
import type { Access } from './personas';

export interface DefinitionFile {
  readonly path: string;
  readonly text: string;
}

/** The front door refused one of the stack's own calls. */
export class Refused extends Error {
  readonly code: Problem['code'];

  constructor(readonly problem: Problem) {
    const places = (problem.problems ?? []).map(
      ({ file, line, column, code, message }) => `${file}:${line}:${column}: ${code} ${message}`,
    );
    super([`${problem.code}: ${problem.detail}`, ...places].join('\n'));
    this.code = problem.code;
  }
}

export async function call<Reply>(url: string, token: string, body?: object): Promise<Reply> {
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

/** Reads what the published routes ask of people, through `get`. */
export async function publishedAccess(
  get: <Reply>(path: string) => Promise<Reply>,
): Promise<Access> {
  const { routes } = await get<RouteList>('/v1/routes');
  const details = await Promise.all(
    routes.map(({ route_id }) => get<RouteDetail>(`/v1/routes/${route_id}`)),
  );
  const workflows = details.flatMap(({ documents }) =>
    documents.filter(({ kind }) => kind === 'workflow'),
  );
  return {
    claims: [...new Set(routes.flatMap((route) => route.required_claims))],
    roles: [...new Set(workflows.flatMap(({ text }) => gateRolesIn(parse(text))))],
  };
}
