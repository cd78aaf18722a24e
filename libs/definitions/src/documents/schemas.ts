// The fields that a JSON Schema names for an object, however the schema is composed.
import { fieldsOf, itemsOf, type JsonText, kindOf, NULL, textOf } from '@interlock/json';

/** A schema that applies to the same value as the root does. */
export interface SchemaPart {
  readonly keywords: ReadonlyMap<string, JsonText>;
  /** `always` binds every value, `sometimes` binds some, and `test` only chooses between others. */
  readonly binds: 'always' | 'sometimes' | 'test';
}

const isContainer = (json: JsonText): boolean => ['object', 'array'].includes(kindOf(json));

const stepInto = (json: JsonText, step: string): JsonText =>
  (kindOf(json) === 'array' ? itemsOf(json)[Number(step)] : fieldsOf(json).get(step)) ?? NULL;

/** A schema, with the nearest one around it that has an `$id`: its pointers start there. */
type SchemaWithBase = readonly [schema: JsonText, base: JsonText];

function baseOf(schema: JsonText, outer: JsonText): JsonText {
  const id = fieldsOf(schema).get('$id');
  return id && !textOf(id).startsWith('#') ? schema : outer;
}

/** The schema that has this `$id` or anchor. */
function named(root: JsonText, name: string): SchemaWithBase {
  const due: SchemaWithBase[] = [[root, root]];
  for (const [json, base] of due) {
    const keywords = fieldsOf(json);
    const [id, anchor] = ['$id', '$anchor'].map((key) => textOf(keywords.get(key) ?? NULL));
    if (id === name || id?.endsWith(`/${name}`) || `#${anchor}` === name) return [json, base];
    if (name.endsWith(`/${id}`) && keywords.has('$id')) return [json, base];
    const inner = [...keywords.values(), ...itemsOf(json)].filter(isContainer);
    for (const value of inner) due.push([value, baseOf(value, base)]);
  }
  return [NULL, root];
}

function resolve(reference: string, base: JsonText, root: JsonText): SchemaWithBase {
  const [id = '', fragment = ''] = reference.split('#');
  const [start] = id ? named(root, id) : [base];
  if (fragment && !fragment.startsWith('/')) return named(start, `#${fragment}`);
  const steps = fragment
    .split('/')
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  return [steps.reduce(stepInto, start), start];
}

/** The root first, then what it is composed of. */
export function partsOf(root: JsonText | undefined): SchemaPart[] {
  if (root === undefined) return [];
  const parts: SchemaPart[] = [];
  const seen = new Set<string>();
  const due: [SchemaWithBase, SchemaPart['binds']][] = [[[root, root], 'always']];
  for (const [[schema, outer], binds] of due) {
    if (seen.has(binds + schema)) continue;
    seen.add(binds + schema);
    const keywords = fieldsOf(schema);
    parts.push({ keywords, binds });

    const base = keywords.has('$id') ? baseOf(schema, outer) : outer;
    const at = (key: string): JsonText => keywords.get(key) ?? NULL;
    const add = (schemas: Iterable<JsonText>, how: SchemaPart['binds']): void => {
      for (const inner of schemas) if (kindOf(inner) === 'object') due.push([[inner, base], how]);
    };
    const conditional = binds === 'test' ? binds : 'sometimes';
    if (keywords.has('$ref')) due.push([resolve(textOf(at('$ref')), base, root), binds]);
    add(itemsOf(at('allOf')), binds);
    add([...itemsOf(at('anyOf')), ...itemsOf(at('oneOf'))], conditional);
    add([at('if')], 'test');
    add([at('then'), at('else')], conditional);
    add(fieldsOf(at('dependentSchemas')).values(), conditional);
    add(fieldsOf(at('dependencies')).values(), conditional);
  }
  return parts;
}

export const entriesAt = ({ keywords }: SchemaPart, key: string): Map<string, JsonText> =>
  fieldsOf(keywords.get(key) ?? NULL);

/** Each property by name, with a schema that it must always fit if there is one. */
export function propertySchemas(schema: JsonText | undefined): Map<string, JsonText | undefined> {
  const found = new Map<string, JsonText | undefined>();
  for (const part of partsOf(schema)) {
    for (const [name, field] of entriesAt(part, 'properties')) {
      const says = part.binds === 'always' && fieldsOf(field).size > 0;
      found.set(name, found.get(name) ?? (says ? field : undefined));
    }
  }
  return found;
}

/** The names of a schema's properties, if it lists any. */
export function propertiesOf(schema: JsonText | undefined): string[] | undefined {
  const names = [...propertySchemas(schema).keys()];
  return names.length > 0 ? names : undefined;
}

const requiredIn = (parts: SchemaPart[]): string[] => [
  ...new Set(
    parts.flatMap(({ keywords }) => itemsOf(keywords.get('required') ?? NULL).map(textOf)),
  ),
];

/** The fields that every value must have. */
export const requiredOf = (schema: JsonText | undefined): string[] =>
  requiredIn(partsOf(schema).filter(({ binds }) => binds === 'always'));

/** The fields that some values must have. */
export const everRequiredOf = (schema: JsonText | undefined): string[] =>
  requiredIn(partsOf(schema).filter(({ binds }) => binds !== 'test'));

/** The fields that a schema lists or requires anywhere. */
export const fieldNamesOf = (schema: JsonText | undefined): string[] => [
  ...(propertiesOf(schema) ?? []),
  ...everRequiredOf(schema),
];

/** The only fields that a value may have, if the schema refuses all others. */
export function allowedOf(schema: JsonText | undefined): string[] | undefined {
  const parts = partsOf(schema);
  const hasPatterns = ({ keywords }: SchemaPart): boolean => keywords.has('patternProperties');
  const closedBy = (key: string): SchemaPart | undefined =>
    parts.find(({ keywords, binds }) => binds === 'always' && keywords.get(key) === 'false');
  const closed = closedBy('additionalProperties');
  if (closed) return hasPatterns(closed) ? undefined : [...entriesAt(closed, 'properties').keys()];
  const isOpen = parts.some(
    (part) => hasPatterns(part) || part.keywords.has('additionalProperties'),
  );
  return closedBy('unevaluatedProperties') && !isOpen ? (propertiesOf(schema) ?? []) : undefined;
}
