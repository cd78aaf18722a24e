import {
  arrayOf,
  fieldsOf,
  itemsOf,
  type JsonText,
  kindOf,
  objectOf,
  quote,
  textOf,
} from '@interlock/json';
import { diffArrays } from 'diff';

/** One spelling for equal values: keys sorted and strings escaped alike. Numbers keep their digits. */
export function canonical(json: JsonText): JsonText {
  const kind = kindOf(json);
  if (kind === 'string') return quote(textOf(json));
  if (kind === 'array') return arrayOf(itemsOf(json).map(canonical));
  if (kind !== 'object') return json;
  const fields = [...fieldsOf(json)].sort(([a], [b]) => (a < b ? -1 : 1));
  return objectOf(fields.map(([name, value]) => [name, canonical(value)]));
}

/** The two lists laid over each other, or nothing if they are the same. */
export function difference(
  expected: readonly string[],
  got: readonly string[],
): string | undefined {
  const parts = diffArrays([...expected], [...got]);
  if (!parts.some(({ added, removed }) => added || removed)) return undefined;
  return parts
    .flatMap(({ added, removed, value }) =>
      value.map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`),
    )
    .join('\n');
}
