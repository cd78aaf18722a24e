import { RawJson } from '@interlock/json';
import type { RJSFSchema } from '@rjsf/utils';
import { isRecord } from '../data/value';
import { toFormData } from './typed-numbers';

const NAMED_SCHEMAS = new Set(['properties', 'patternProperties', '$defs', 'definitions']);

function convert(schema: unknown): unknown {
  if (schema instanceof RawJson) return Number(schema.json);
  if (Array.isArray(schema)) return schema.map(convert);
  if (!isRecord(schema)) return schema;

  const entries = Object.entries(schema).map(([keyword, value]): [string, unknown] => {
    if (keyword === 'default' || keyword === 'const') return [keyword, toFormData(value)];
    if (keyword === 'enum' && Array.isArray(value) && value.some((v) => v instanceof RawJson)) {
      return ['anyOf', value.map((item) => ({ const: toFormData(item), title: String(item) }))];
    }
    if (!NAMED_SCHEMAS.has(keyword) || !isRecord(value)) return [keyword, convert(value)];
    const named = Object.entries(value).map(([name, inner]) => [name, convert(inner)]);
    return [keyword, Object.fromEntries(named)];
  });
  return Object.fromEntries(entries);
}

/** A schema for the form library, in which numbers that can become data keep their digits. */
export const formSchema = (schema: unknown): RJSFSchema => convert(schema) as RJSFSchema;

export const requiredNames = (schema: unknown): string[] =>
  isRecord(schema) && Array.isArray(schema.required) ? schema.required.map(String) : [];

export const propertiesOf = (schema: unknown): [string, Record<string, unknown>][] =>
  Object.entries(isRecord(schema) && isRecord(schema.properties) ? schema.properties : {}).map(
    ([name, field]) => [name, isRecord(field) ? field : {}],
  );

export const defaultsOf = (schema: unknown): object =>
  Object.fromEntries(propertiesOf(schema).map(([name, field]) => [name, field.default]));

/** Whether fields can be drawn for all that the schema demands. If not, it is filled in as JSON. */
export function fitsFields(schema: unknown): boolean {
  if (!isRecord(schema) || !isRecord(schema.properties)) return false;
  const { properties } = schema;
  return (
    requiredNames(schema).every((name) => Object.hasOwn(properties, name)) &&
    Object.values(properties).every(hasField)
  );
}

function hasField(schema: unknown): boolean {
  if (!isRecord(schema)) return false;
  if (schema.type === 'object') return fitsFields(schema);
  if (schema.type === 'array') return hasField(schema.items);
  return ['type', 'enum', 'const', '$ref', 'oneOf', 'anyOf'].some((keyword) => keyword in schema);
}

/** A group of optional fields that was filled in and cleared again is left out, not sent as `{}`. */
export function withoutClearedGroups(schema: unknown, data: unknown): unknown {
  if (Array.isArray(data)) {
    return data.map((item) => withoutClearedGroups(isRecord(schema) && schema.items, item));
  }
  if (!isRecord(data)) return data;
  const [schemas, required] = [new Map(propertiesOf(schema)), requiredNames(schema)];
  const isCleared = (value: unknown): boolean =>
    isRecord(value) && Object.values(value).every((field) => field === undefined);
  return Object.fromEntries(
    Object.entries(data)
      .map(([name, value]) => [name, withoutClearedGroups(schemas.get(name), value)] as const)
      .filter(([name, value]) => !isCleared(value) || required.includes(name)),
  );
}
