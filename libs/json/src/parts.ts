import { createScanner } from 'jsonc-parser';
import { type JsonText, kindOf, trustJson } from './json-text';
import { Token } from './tokens';

function eachPart(json: JsonText, visit: (value: JsonText, key: string) => void): void {
  const scanner = createScanner(json);
  let [depth, start, key, lastString] = [0, 1, '', ''];
  for (let token: number = scanner.scan(); token !== Token.end; token = scanner.scan()) {
    if (token === Token.openObject || token === Token.openArray) depth += 1;
    else if (token === Token.closeObject || token === Token.closeArray) depth -= 1;

    const offset = scanner.getTokenOffset();
    if (depth === 0 || (depth === 1 && token === Token.comma)) {
      if (offset > start) visit(trustJson(json.slice(start, offset)), key);
      start = offset + 1;
    } else if (depth === 1 && token === Token.string) lastString = scanner.getTokenValue();
    else if (depth === 1 && token === Token.colon) [key, start] = [lastString, offset + 1];
  }
}

/** An object's fields in written order, each with its text unchanged. Other values have none. */
export function fieldsOf(json: JsonText): Map<string, JsonText> {
  const fields = new Map<string, JsonText>();
  if (kindOf(json) === 'object') eachPart(json, (value, key) => fields.set(key, value));
  return fields;
}

/** An array's items, each with its text unchanged. Other values have none. */
export function itemsOf(json: JsonText): JsonText[] {
  const items: JsonText[] = [];
  if (kindOf(json) === 'array') eachPart(json, (value) => items.push(value));
  return items;
}

/** Rewrites each string (keys included) and number for which `replace` gives new text. */
export function replaceScalars(
  json: JsonText,
  replace: (content: string) => JsonText | undefined,
): JsonText {
  const scanner = createScanner(json);
  let [text, copied] = ['', 0];
  for (let token: number = scanner.scan(); token !== Token.end; token = scanner.scan()) {
    if (token !== Token.string && token !== Token.number) continue;
    const replacement = replace(scanner.getTokenValue());
    if (replacement === undefined) continue;
    text += json.slice(copied, scanner.getTokenOffset()) + replacement;
    copied = scanner.getPosition();
  }
  return trustJson(text + json.slice(copied));
}
