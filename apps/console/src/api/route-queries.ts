import type { RouteDetail, RouteList } from '@interlock/api';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useSession } from '../sign-in/session';

export const routeUrl = (routeId: string): string => `/v1/routes/${encodeURIComponent(routeId)}`;

export function useRoutes(): UseQueryResult<RouteList> {
  const { api } = useSession();
  return useQuery({ queryKey: ['routes'], queryFn: () => api.get<RouteList>('/v1/routes') });
}

/** The active version, unless one is named. */
export function useRoute(routeId: string, version?: number | string): UseQueryResult<RouteDetail> {
  const { api } = useSession();
  return useQuery({
    queryKey: ['routes', routeId, String(version)],
    queryFn: () => api.get<RouteDetail>(routeUrl(routeId), { version }),
  });
}
