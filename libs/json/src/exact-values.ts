import { format, type Node, parseTree } from 'jsonc-parser';
import { arrayOf, type JsonText, NULL, objectOf, trustJson } from './json-text';

/** JSON text inside an ordinary value. `writeJson` copies it unchanged. */
export class RawJson {
  constructor(readonly json: JsonText) {}

  toString(): string {
    return this.json;
  }
}

/** `JSON.stringify` for values that may hold `RawJson`. A Map is written as an object, in order. */
export function writeJson(value: unknown): JsonText {
  if (value === undefined || value === null) return NULL;
  if (typeof value === 'bigint') return trustJson(String(value));
  if (typeof value !== 'object') return trustJson(JSON.stringify(value));
  if (value instanceof RawJson) return value.json;
  if ('toJSON' in value && typeof value.toJSON === 'function') {
    return writeJson((value as { toJSON(): unknown }).toJSON());
  }
  if (Array.isArray(value)) return arrayOf(value.map(writeJson));
  const entries = value instanceof Map ? (value as Map<string, unknown>) : Object.entries(value);
  const fields: [string, JsonText][] = [];
  for (const [name, field] of entries)
    if (field !== undefined) fields.push([name, writeJson(field)]);
  return objectOf(fields);
}

/** `JSON.parse`, except that a number whose digits JavaScript would change stays `RawJson`. */
export function readJson(text: string): unknown {
  JSON.parse(text); // The tree parser accepts bad syntax; this throws for it.
  const valueOf = (node: Node | undefined): unknown => {
    const children = node?.children ?? [];
    if (node?.type === 'array') return children.map(valueOf);
    if (node?.type === 'object') {
      return Object.fromEntries(children.map((pair) => pair.children?.map(valueOf) ?? []));
    }
    if (node?.type !== 'number') return node?.value;
    const digits = text.slice(node.offset, node.offset + node.length);
    return String(node.value) === digits ? node.value : new RawJson(trustJson(digits));
  };
  return valueOf(parseTree(text));
}

/** Lays JSON text out for reading, changing only its white space. */
export function indentJson(text: string): string {
  // The library's own `applyEdits` copies the whole text once for each edit.
  let [indented, copied] = ['', 0];
  for (const edit of format(text, undefined, { tabSize: 2, insertSpaces: true, eol: '\n' })) {
    indented += text.slice(copied, edit.offset) + edit.content;
    copied = edit.offset + edit.length;
  }
  return indented + text.slice(copied);
}
