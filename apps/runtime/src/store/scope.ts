// A `route_id` column holds the route's `toKey`, so it also says which namespace a row is in.
import {
  DEFAULT_NAMESPACE,
  KEY_SEPARATOR,
  type Namespace,
  type RouteRef,
} from '@interlock/namespaces';

/** For work that no caller asked for, such as a fetched job or retention. */
export const ALL_NAMESPACES = Symbol('all namespaces');

/** Where a run is looked for. Work for a caller always passes that caller's namespace. */
export type NamespaceScope = Namespace | typeof ALL_NAMESPACES;

export const isInScope = (route: RouteRef, scope: NamespaceScope): boolean =>
  scope === ALL_NAMESPACES || route.namespace === scope;

/** An SQL condition on a `route_id` column. A namespace has no quote or wildcard, so it can be a literal. */
export const inNamespace = (column: string, namespace: Namespace): string =>
  namespace === DEFAULT_NAMESPACE
    ? `${column} NOT LIKE '%${KEY_SEPARATOR}%'`
    : `${column} LIKE '${namespace}${KEY_SEPARATOR}%'`;
