// A schema that fields cannot be drawn for is filled in as JSON. These say what that JSON must hold.
import { isRecord } from '../data/value';
import { propertiesOf, requiredNames } from './form-schema';

const requiredOf = (schema: unknown): [string, unknown][] => {
  const described = new Map(propertiesOf(schema));
  return requiredNames(schema).map((name) => [name, described.get(name)]);
};

/** The required fields at every depth, each as an empty text. */
export const outlineOf = (schema: unknown): Map<string, unknown> =>
  new Map(
    requiredOf(schema).map(([name, field]) => [
      name,
      requiredNames(field).length > 0 ? outlineOf(field) : '',
    ]),
  );

/** The dotted names of the required fields that are missing, or still as the outline had them. */
export const unfilledIn = (schema: unknown, data: unknown): string[] =>
  requiredOf(schema).flatMap(([name, field]) => {
    const value = isRecord(data) && Object.hasOwn(data, name) ? data[name] : '';
    if (requiredNames(field).length === 0) return value === '' ? [name] : [];
    return unfilledIn(field, value).map((inner) => `${name}.${inner}`);
  });

/** Each described field by its dotted name, with what is known of it. */
export const hintsOf = (schema: unknown): [string, string][] =>
  propertiesOf(schema).flatMap(([name, field]): [string, string][] => {
    const need = requiredNames(schema).includes(name) ? 'required' : 'optional';
    const notes = [need, field.type, field.description].filter((note) => typeof note === 'string');
    return [
      [name, notes.join(', ')],
      ...hintsOf(field).map(([inner, hint]): [string, string] => [`${name}.${inner}`, hint]),
    ];
  });
