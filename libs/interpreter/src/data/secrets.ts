import {
  arrayOf,
  checkJson,
  fieldsOf,
  itemsOf,
  type JsonText,
  kindOf,
  objectOf,
  quote,
  replaceScalars,
  textOf,
} from '@interlock/json';
import { type FieldPath, memoize } from '@interlock/plan';
import { record } from '../changes/record';
import { MASK } from '../changes/text';
import type { Draft } from '../draft';
import type { Run } from '../run';
import { TextFinder } from './text-finder';

/*
 * Redaction follows values, not places, because services echo what they were sent and `input` renames
 * it. A secret is either `=text`, hidden wherever it appears, or `"name":value`, hidden under that name
 * only: hiding every `true` or `7` would blank the whole run.
 */
const SHORTEST_VALUE = 3;
const SHORTEST_WITHIN_TEXT = 4;

const pair = (name: string, json: JsonText): string => `${quote(name)}:${json}`;

function* secretsAt(json: JsonText, path: FieldPath, name: string): Generator<string> {
  const kind = kindOf(json);
  const [first, ...rest] = path;
  if (first === undefined) {
    const isText = kind === 'string' || kind === 'number';
    if (isText && textOf(json).length >= SHORTEST_VALUE) yield `=${textOf(json)}`;
    else if (kind !== 'null') yield pair(name, json);
  }
  for (const item of itemsOf(json)) yield* secretsAt(item, path, name);
  for (const [key, field] of fieldsOf(json)) {
    if (first === undefined || first === '*' || first === key) yield* secretsAt(field, rest, key);
  }
}

export function addSecrets(draft: Draft, secrets: readonly string[]): void {
  const added = secrets.filter((secret) => !draft.run.secrets.has(secret));
  if (added.length > 0) record(draft, 'secrets', [...new Set(added)]);
}

export function learnSecrets(draft: Draft, json: JsonText, paths: readonly FieldPath[]): void {
  if (paths.length === 0) return;
  addSecrets(
    draft,
    paths.flatMap((path) => [...secretsAt(json, path, '')]),
  );
}

/** Where a value has a text that holds a secret, and is too long to do so by chance. */
export function secretPaths(run: Run, json: JsonText, path: FieldPath = []): FieldPath[] {
  if (kindOf(json) === 'string') {
    const text = textOf(json);
    return text.length >= SHORTEST_WITHIN_TEXT && maskText(run, text) !== text ? [path] : [];
  }
  return [
    ...itemsOf(json).flatMap((item) => secretPaths(run, item, path)),
    ...[...fieldsOf(json)].flatMap(([name, field]) => secretPaths(run, field, [...path, name])),
  ];
}

/** A message may quote JSON or a URL, so a secret is also sought as those write it. */
function spellingsOf(text: string): string[] {
  // No URL can hold half a surrogate pair.
  const inUrl = /\p{Cs}/u.test(text) ? text : encodeURIComponent(text);
  return [text, quote(text).slice(1, -1), inUrl, inUrl.replaceAll('%20', '+')];
}

const finderOf = memoize((secrets: Run['secrets']): TextFinder => {
  const texts = [...secrets]
    .filter((secret) => secret.startsWith('=') && secret.length > SHORTEST_WITHIN_TEXT)
    .flatMap((secret) => spellingsOf(secret.slice(1)));
  return new TextFinder(texts, SHORTEST_WITHIN_TEXT);
});

export function maskText(run: Pick<Run, 'secrets'>, text: string): string {
  if (run.secrets.size === 0) return text;
  if (run.secrets.has(`=${text}`)) return MASK;
  // Notes, completions and scripts' output are often JSON, which can spell a value in many ways.
  const inner = /^\s*[[{]/.test(text) ? checkJson(text) : undefined;
  if (!inner?.ok) return finderOf(run.secrets).replaceIn(text, MASK);
  const masked = mask(run, inner.json);
  return masked === inner.json ? text : masked;
}

function maskPairs(all: Run['secrets'], json: JsonText): JsonText {
  if (kindOf(json) === 'array') return arrayOf(itemsOf(json).map((item) => maskPairs(all, item)));
  if (kindOf(json) !== 'object') return json;
  return objectOf(
    Array.from(fieldsOf(json), ([name, field]) => [
      name,
      all.has(pair(name, field)) ? quote(MASK) : maskPairs(all, field),
    ]),
  );
}

export function mask(run: Pick<Run, 'secrets'>, json: JsonText): JsonText {
  if (run.secrets.size === 0) return json;
  return replaceScalars(maskPairs(run.secrets, json), (content) => {
    const masked = maskText(run, content);
    return masked === content ? undefined : quote(masked);
  });
}

/** The value without the fields at these paths. */
export function omit(json: JsonText, paths: readonly FieldPath[]): JsonText {
  if (paths.length === 0) return json;
  if (kindOf(json) === 'array') return arrayOf(itemsOf(json).map((item) => omit(item, paths)));
  if (kindOf(json) !== 'object') return json;
  const kept: [string, JsonText][] = [];
  for (const [name, field] of fieldsOf(json)) {
    const inner = paths.filter(([first = '*']) => first === name || first === '*');
    if (inner.some((path) => path.length <= 1)) continue;
    kept.push([
      name,
      omit(
        field,
        inner.map((path) => path.slice(1)),
      ),
    ]);
  }
  return objectOf(kept);
}
