import type { RouteDetail, RouteList } from '@interlock/api';
import type { Access } from './personas';

function gateRolesIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const roles = (value as { gate?: { roles?: unknown } }).gate?.roles;
  const own = Array.isArray(roles) ? roles.map(String) : [];
  return [...own, ...Object.values(value).flatMap(gateRolesIn)];
}

/** Reads, through `get`, the claims and roles that the published routes require. */
export async function publishedAccess(
  get: <Reply>(path: string) => Promise<Reply>,
): Promise<Access> {
  const { routes } = await get<RouteList>('/v1/routes');
  const details = await Promise.all(
    routes.map(({ route_id }) => get<RouteDetail>(`/v1/routes/${route_id}`)),
  );
  const { parse } = await import('yaml');
  const workflows = details.flatMap(({ documents }) =>
    documents.filter(({ kind }) => kind === 'workflow'),
  );
  return {
    claims: [...new Set(routes.flatMap((route) => route.required_claims))],
    roles: [...new Set(workflows.flatMap(({ text }) => gateRolesIn(parse(text))))],
  };
}
