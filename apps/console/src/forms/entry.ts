import { checkJson, indentJson, RawJson, readJson, trustJson, writeJson } from '@interlock/json';
import { defaultsOf, fitsFields } from './form-schema';
import { outlineOf } from './required-fields';
import { toFormData, withNumbers } from './typed-numbers';

/** What someone has filled in so far: the data of a form's fields, or JSON as they typed it. */
export type FormEntry = { readonly fields: unknown } | { readonly text: string };

export function blankEntry(schema: unknown): FormEntry {
  if (fitsFields(schema)) return { fields: toFormData(defaultsOf(schema)) };
  return { text: indentJson(writeJson(outlineOf(schema))) };
}

/** An entry that starts out as these values. */
export function entryOf(schema: unknown, { json }: RawJson): FormEntry {
  return fitsFields(schema) ? { fields: toFormData(readJson(json)) } : { text: indentJson(json) };
}

/** The entry as JSON with the digits that were typed. Throws, for the user, if it is not JSON. */
export function jsonOf(entry: FormEntry): RawJson {
  if ('fields' in entry) {
    const exact = withNumbers(entry.fields ?? {}, (digits) => new RawJson(trustJson(digits)));
    return new RawJson(writeJson(exact));
  }
  const checked = checkJson(entry.text, Infinity);
  if (!checked.ok) throw new Error(`This cannot be sent, because ${checked.problem.message}`);
  return new RawJson(checked.json);
}

/** The same data in the other way of editing it. */
export function switched(entry: FormEntry): FormEntry {
  const { json } = jsonOf(entry);
  return 'fields' in entry ? { text: indentJson(json) } : { fields: toFormData(readJson(json)) };
}
