declare const brand: unique symbol;

/** The group that a route, its documents and its runs belong to. A plain string is not one. */
export type Namespace = string & { readonly [brand]: true };

const NAME = /^[a-z][a-z0-9-]{0,62}$/;

/** Reads a namespace from a message or a stored key. */
export function parseNamespace(name: string): Namespace {
  if (!NAME.test(name)) throw new RangeError(`${JSON.stringify(name)} is not a namespace.`);
  return name as Namespace;
}

/** The front door puts every caller in this one. */
export const DEFAULT_NAMESPACE = parseNamespace('default');
