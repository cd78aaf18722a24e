import { type JsonText, objectOf, trustJson } from '@interlock/json';
import { entriesAt, everRequiredOf, partsOf, propertiesOf } from '../documents/schemas';

const ANYTHING = trustJson('{}');
const OTHER_FIELDS = ['additionalProperties', 'unevaluatedProperties'];

/**
 * Makes a schema that lists properties refuse all others, unless it says what to do with them.
 * `additionalProperties` sees only the names beside it, so those of the schema's parts are repeated
 * at its root. That means the same in both dialects.
 */
export function closeGoalSchema(schema: JsonText | undefined): JsonText | undefined {
  const parts = partsOf(schema);
  const [root] = parts;
  const names = propertiesOf(schema);
  if (!root || !names || OTHER_FIELDS.some((key) => root.keywords.has(key))) return schema;
  const isOpened = parts.some(
    ({ keywords, binds }) =>
      binds !== 'test' && OTHER_FIELDS.some((key) => (keywords.get(key) ?? 'false') !== 'false'),
  );
  if (isOpened) return schema;

  const keywords = new Map(root.keywords);
  const repeat = (key: string, all: string[]): void => {
    const own = entriesAt(root, key);
    for (const name of all) if (!own.has(name)) own.set(name, ANYTHING);
    if (own.size > 0) keywords.set(key, objectOf(own));
  };
  repeat('properties', [...names, ...everRequiredOf(schema)]);
  repeat(
    'patternProperties',
    parts.flatMap((part) => [...entriesAt(part, 'patternProperties').keys()]),
  );
  return objectOf(keywords.set('additionalProperties', trustJson('false')));
}
