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
import type { FieldPath, Plan, Workflow } from '../plan';
import type { Draft, Run } from './run';
import { TextFinder } from './text-finder';

/*
 * Redaction follows values, not places, because services echo what they were sent and `input` renames
 * it. A secret is either `=text`, hidden wherever it appears, or `"name":value`, hidden under that name
 * only: hiding every `true` or `7` would blank the whole run.
 */
const SHORTEST_VALUE = 3;
const SHORTEST_WITHIN_TEXT = 4;
export const MARK = '[redacted]';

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

export function learnSecrets({ run }: Draft, json: JsonText, paths: readonly FieldPath[]): void {
  const found = paths.flatMap((path) => [...secretsAt(json, path, '')]);
  if (found.length > 0) run.secrets = run.secrets.union(found);
}

/** The route's paths that lie under `prefix`, without it. */
export const routePaths = (workflow: Workflow, ...prefix: string[]): FieldPath[] =>
  (workflow.redact ?? [])
    .filter((path) => prefix.every((name, index) => [name, '*'].includes(path[index] ?? name)))
    .map((path) => path.slice(prefix.length));

/** A goal's fields become tools' fields, so what any tool redacts is hidden from the first prompt on. */
export const goalPaths = (plan: Plan): FieldPath[] =>
  [plan.workflow, ...plan.children].flatMap((workflow) => [
    ...routePaths(workflow, 'goal'),
    ...workflow.tools.flatMap((tool) => tool.redact ?? []),
  ]);

const finders = new WeakMap<Run['secrets'], TextFinder>();

function finderOf(secrets: Run['secrets']): TextFinder {
  let finder = finders.get(secrets);
  if (!finder) {
    const texts = [...secrets]
      .filter((secret) => secret.startsWith('=') && secret.length > SHORTEST_WITHIN_TEXT)
      // A message may quote JSON, so each secret is also sought in its escaped form.
      .flatMap((secret) => [secret.slice(1), quote(secret).slice(2, -1)]);
    finders.set(secrets, (finder = new TextFinder(texts, SHORTEST_WITHIN_TEXT)));
  }
  return finder;
}

export function maskText(run: Pick<Run, 'secrets'>, text: string): string {
  if (run.secrets.size === 0) return text;
  if (run.secrets.has(`=${text}`)) return MARK;
  // Notes, completions and scripts' output are often JSON, which can spell a value in many ways.
  const inner = /^\s*[[{]/.test(text) ? checkJson(text) : undefined;
  if (!inner?.ok) return finderOf(run.secrets).replaceIn(text, MARK);
  const masked = mask(run, inner.json);
  return masked === inner.json ? text : masked;
}

function maskPairs(all: Run['secrets'], json: JsonText): JsonText {
  if (kindOf(json) === 'array') return arrayOf(itemsOf(json).map((item) => maskPairs(all, item)));
  if (kindOf(json) !== 'object') return json;
  return objectOf(
    Array.from(fieldsOf(json), ([name, field]) => [
      name,
      all.has(pair(name, field)) ? quote(MARK) : maskPairs(all, field),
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
