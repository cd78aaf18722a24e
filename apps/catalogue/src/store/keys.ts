import { DEFAULT_NAMESPACE, KEY_SEPARATOR, type Namespace } from '@interlock/namespaces';
import { type RawBuilder, sql } from 'kysely';

/** The condition that a column of keys, as `toKey` makes them, belongs to the namespace. */
export const isInNamespace = (column: string, namespace: Namespace): RawBuilder<boolean> =>
  namespace === DEFAULT_NAMESPACE
    ? sql`strpos(${sql.ref(column)}, ${KEY_SEPARATOR}) = 0`
    : sql`starts_with(${sql.ref(column)}, ${namespace + KEY_SEPARATOR})`;

/** Postgres refuses text with a NUL, so no stored id has one. */
export const canBeStored = (id: string): boolean => !id.includes('\0');
