import { RawJson, readJson, writeJson } from '@interlock/json';
import { digestOf } from '@interlock/plan';
import type { Document } from '../documents/document';

/** The order of these mappings picks a first state or transition, or lays out a form or a body. */
const ORDERED = new Set(['states', 'transitions', 'on_failure', 'properties', 'input']);
const SCHEMAS = new Set(['goal_schema', 'input_schema', 'output_schema', 'form']);

/** `key` is the key that holds the value. It is empty if the author chose that key, as for a state. */
function canonical(value: unknown, key = '', inSchema = false): unknown {
  if (!inSchema && SCHEMAS.has(key) && typeof value === 'string')
    return canonical(readJson(value), '', true);
  if (Array.isArray(value)) return value.map((item) => canonical(item, '', inSchema));
  if (value === null || typeof value !== 'object' || value instanceof RawJson) return value;
  const isOrdered = ORDERED.has(key);
  const entries = Object.entries(value);
  if (!isOrdered) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  const hasOwnNames = isOrdered || key === 'cases';
  return new Map(
    entries.map(([name, field]) => [name, canonical(field, hasOwnNames ? '' : name, inSchema)]),
  );
}

/** A hash of a document's meaning. It ignores layout, comments, anchors and meaningless key order. */
export const contentDigest = ({ content }: Document): string =>
  digestOf(writeJson(canonical(content)));
