import { parseNamespace, type RouteRef, type RouteVersionRef } from '@interlock/namespaces';
import type { internal } from '@interlock/proto';

/** Reads a reference from an internal message. Only our own services send one, so a bad one is a bug. */
export function routeRefOf(message: internal.RouteRef | undefined): RouteRef {
  if (!message) throw new TypeError('The message names no route.');
  return { namespace: parseNamespace(message.namespace), id: message.id };
}

export function routeVersionRefOf(message: internal.RouteVersionRef | undefined): RouteVersionRef {
  const { namespace, id } = routeRefOf(message);
  return { namespace, id, version: message?.version ?? 0 };
}
