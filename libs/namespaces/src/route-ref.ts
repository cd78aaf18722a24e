import { DEFAULT_NAMESPACE, type Namespace, parseNamespace } from './namespace';

/** Names one route. Its id alone is unique only inside its namespace. */
export interface RouteRef {
  readonly namespace: Namespace;
  readonly id: string;
}

/** Names one published version of a route. */
export interface RouteVersionRef extends RouteRef {
  readonly version: number;
}

/** Separates the namespace from the id in a key. No published id contains it. */
export const KEY_SEPARATOR = '/';

/**
 * The text that stands for a route or a document in a table or a cache. In the default namespace it is
 * the id alone. No two references have the same key, whatever text a caller sends as an id.
 */
export const toKey = ({ namespace, id }: RouteRef): string =>
  namespace === DEFAULT_NAMESPACE && !id.includes(KEY_SEPARATOR)
    ? id
    : namespace + KEY_SEPARATOR + id;

export function fromKey(key: string): RouteRef {
  const end = key.indexOf(KEY_SEPARATOR);
  return end < 0
    ? { namespace: DEFAULT_NAMESPACE, id: key }
    : { namespace: parseNamespace(key.slice(0, end)), id: key.slice(end + 1) };
}
