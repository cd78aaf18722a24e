declare const checked: unique symbol;

/**
 * Valid JSON with no white space between tokens and no repeated key. Users' data stays in this form
 * from the wire to the store, because parsing would round its numbers and reorder its keys.
 */
export type JsonText = string & { readonly [checked]: true };

/** Marks text that has already passed `checkJson`, such as text read back from the store. */
export const trustJson = (text: string): JsonText => text as JsonText;

export const NULL: JsonText = trustJson('null');

export type JsonKind = 'object' | 'array' | 'string' | 'number' | 'boolean' | 'null';

const KINDS: Readonly<Record<string, JsonKind>> = {
  '{': 'object',
  '[': 'array',
  '"': 'string',
  t: 'boolean',
  f: 'boolean',
  n: 'null',
};

export const kindOf = (json: JsonText): JsonKind => KINDS[json.charAt(0)] ?? 'number';

export const quote = (text: string): JsonText => trustJson(JSON.stringify(text));

/** A string's content, or any other value's JSON text. */
export const textOf = (json: JsonText): string =>
  kindOf(json) === 'string' ? (JSON.parse(json) as string) : json;

// Both builders append instead of joining, so the engine copies nothing until the text is read.

export function objectOf(fields: Iterable<readonly [string, JsonText]>): JsonText {
  let text = '';
  for (const [name, value] of fields) text += `${text && ','}${quote(name)}:${value}`;
  return trustJson(`{${text}}`);
}

export function arrayOf(values: Iterable<JsonText>): JsonText {
  let text = '';
  for (const value of values) text += `${text && ','}${value}`;
  return trustJson(`[${text}]`);
}
