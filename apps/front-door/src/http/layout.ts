import { OPERATIONS } from '../operations';
import type { Operation } from '../operations/operation';

/** Which part of an HTTP request holds each field of an operation's input. */
export interface Layout {
  readonly path: readonly string[];
  readonly query: readonly string[];
  readonly body: readonly string[];
  /** The fields that may also be sent as a header. */
  readonly headers: readonly { readonly field: string; readonly header: string }[];
}

export function layoutOf(operation: Operation): Layout {
  const names = Object.keys(operation.request.shape);
  const path = names.filter((name) => operation.path.includes(`{${name}}`));
  const others = names.filter((name) => !path.includes(name));
  const query = others.filter((name) => operation.method === 'GET' || name === 'wait');
  const headers = [];
  if (names.includes('idempotency_key')) {
    headers.push({ field: 'idempotency_key', header: 'idempotency-key' });
  }
  if (isEventStream(operation)) headers.push({ field: 'after', header: 'last-event-id' });
  return { path, query, body: others.filter((name) => !query.includes(name)), headers };
}

export const isEventStream = (operation: Operation): boolean =>
  'mediaType' in operation && operation.mediaType === 'text/event-stream';

/** An event stream shares its path with an ordinary operation, and is chosen by `Accept`. */
export const eventStreamAt = (path: string): Operation | undefined =>
  Object.values(OPERATIONS).find((each) => isEventStream(each) && each.path === path);
