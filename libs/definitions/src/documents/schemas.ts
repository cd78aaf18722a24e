import { fieldsOf, type JsonText, NULL } from '@interlock/json';

/** The names under a schema's `properties`, if it lists any. */
export function propertiesOf(schema: JsonText | undefined): string[] | undefined {
  const names = [...fieldsOf(fieldsOf(schema ?? NULL).get('properties') ?? NULL).keys()];
  return names.length > 0 ? names : undefined;
}

/** The names under a schema's `required`. */
export const requiredOf = (schema: JsonText | undefined): string[] =>
  JSON.parse(fieldsOf(schema ?? NULL).get('required') ?? '[]') as string[];
