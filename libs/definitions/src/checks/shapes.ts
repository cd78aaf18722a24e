// What JSON Schemas say for certain about the values that expressions read.
import type { JsonText } from '@interlock/json';
import type { FieldPath } from '@interlock/plan';
import { didYouMean, nearest, quoted } from '@interlock/text';
import { allowedOf, propertySchemas } from '../documents/schemas';

export interface Shape {
  readonly type?: string | readonly string[];
  readonly properties?: Readonly<Record<string, Shape | boolean>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: unknown;
  readonly items?: Shape | boolean;
  readonly enum?: readonly unknown[];
}

/** With any of these keywords, `properties` and `items` do not describe the value completely. */
const INDIRECT = ['$ref', 'allOf', 'anyOf', 'oneOf', 'if', 'patternProperties', 'prefixItems'];

const plain = (shape: Shape | boolean | undefined): Shape | undefined =>
  typeof shape === 'object' && !Array.isArray(shape) && !INDIRECT.some((key) => key in shape)
    ? shape
    : undefined;

/** The parts of a composed schema are merged at its root. Below that they are not followed. */
export function shapeOf(schema: JsonText | undefined): Shape | undefined {
  if (schema === undefined) return undefined;
  const written = JSON.parse(schema) as Shape | boolean;
  if (typeof written === 'boolean' || plain(written)) return plain(written);
  const fields = Array.from(
    propertySchemas(schema),
    ([name, field = 'true']) => [name, JSON.parse(field)] as [string, Shape],
  );
  if (fields.length === 0) return undefined;
  // With no list of allowed fields, another part may well admit the one that is read.
  return {
    type: written.type,
    properties: Object.fromEntries(fields),
    additionalProperties: !allowedOf(schema),
  };
}

export const TEXT: Shape = { type: 'string' };

export const closed = (properties: Shape['properties']): Shape => ({
  type: 'object',
  properties,
  additionalProperties: false,
});

export const itemShape = (list: Shape | undefined): Shape | undefined => plain(list?.items);

export const typesOf = (shape: Shape | undefined): string[] | undefined =>
  shape?.type === undefined ? undefined : [shape.type].flat();

export interface ShapeLookup {
  readonly shape?: Shape;
  /** `certain` unless the schema merely does not list the field, and lists nothing like it. */
  readonly mismatch?: { readonly message: string; readonly certain: boolean };
}

function fieldOf(shape: Shape, name: string, owner: string): ShapeLookup {
  const types = typesOf(shape);
  if (types?.includes('array') && /^\d+$/.test(name)) return { shape: itemShape(shape) };
  if (types && !types.includes('object')) {
    const message = `${owner} is of type ${types.join(' or ')}, so it has no field ${quoted(name)}`;
    return { mismatch: { message, certain: true } };
  }
  const { properties = {}, required = [], additionalProperties: others } = shape;
  if (Object.hasOwn(properties, name)) return { shape: plain(properties[name]) };
  const names = Object.keys(properties);
  if (required.includes(name) || (others !== false && (others || names.length === 0))) return {};
  const message = `the schema of ${owner} has no field ${quoted(name)}${didYouMean(name, names)}`;
  return { mismatch: { message, certain: others === false || nearest(name, names) !== undefined } };
}

/**
 * Follows a path, skipping its first `known` names. With `wild`, it enters lists and accepts `*`,
 * as `redact` does.
 */
export function follow(
  start: Shape | undefined,
  path: FieldPath,
  known: number,
  wild = false,
): ShapeLookup {
  let found: ShapeLookup = { shape: start };
  for (const [index, name] of path.entries()) {
    if (index < known) continue;
    let { shape } = found;
    while (wild && typesOf(shape)?.includes('array')) shape = itemShape(shape);
    if (!shape || (wild && name === '*')) return { mismatch: found.mismatch };
    found = fieldOf(shape, name, path.slice(0, index).join('.'));
  }
  return found;
}
