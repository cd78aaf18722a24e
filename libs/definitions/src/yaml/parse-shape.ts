import { RawJson } from '@interlock/json';
import { didYouMean, quoted } from '@interlock/text';
import type * as z from 'zod';
import { type DocumentPath, type Problem, Problems } from '../problems';
import type { YamlDocument } from './read-yaml';

type Issue = z.core.$ZodIssue;

const KINDS: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
};

const valueAt = (root: unknown, path: DocumentPath): unknown =>
  path.reduce((value, step) => (value as Record<PropertyKey, unknown> | null)?.[step], root);

function described(value: unknown): string {
  if (value === null) return 'empty';
  if (typeof value === 'string') return quoted(value);
  if (value instanceof RawJson) return value.json;
  if (typeof value !== 'object') return JSON.stringify(value);
  return Array.isArray(value) ? 'a list' : 'a mapping';
}

/**
 * A Zod issue does not include its schema. The error map does get it, so suggestions are built
 * here.
 */
const wording: z.core.$ZodErrorMap = (issue) => {
  const choice = (known: readonly unknown[], value: unknown): string =>
    `cannot be ${described(value)}${didYouMean(String(value), known.map(String))}`;
  switch (issue.code) {
    case 'unrecognized_keys':
      return Object.keys((issue.inst as z.ZodObject).shape).join(' ');
    case 'invalid_type':
      return `must be ${KINDS[issue.expected] ?? issue.expected}, but is ${described(issue.input)}`;
    case 'invalid_value':
      return choice(issue.values, issue.input);
    case 'invalid_union': {
      const known = (issue.inst as z.ZodType)._zod.propValues?.[issue.discriminator ?? ''];
      if (known) return choice([...known], valueAt(issue.input, [issue.discriminator ?? '']));
      const kinds = issue.errors.flatMap(([first]) =>
        first?.code === 'invalid_type' ? (KINDS[first.expected] ?? []) : [],
      );
      if (kinds.length === 0) return `cannot be ${described(issue.input)}`;
      return `must be ${[...new Set(kinds)].join(' or ')}, but is ${described(issue.input)}`;
    }
    case 'too_small':
      return /string|array/.test(issue.origin) && issue.minimum === 1
        ? 'must not be empty'
        : `must be at least ${issue.minimum}`;
    case 'too_big':
      return `must be at most ${issue.maximum}`;
    case 'custom':
    case 'invalid_element':
    case 'invalid_format':
    case 'invalid_key':
    case 'not_multiple_of':
      return undefined;
  }
};

/** Of a union's branches, the one that the value was meant for says best what is wrong. */
function specific(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const isWrongKind = ({ code, path }: Issue): boolean =>
    path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');
  const meant = issue.errors.find((branch) => !branch.some(isWrongKind));
  if (!meant) return [issue];
  return meant.flatMap((inner) => specific({ ...inner, path: [...issue.path, ...inner.path] }));
}

function subjectOf(path: DocumentPath): string {
  const name = path.findLast((step) => typeof step === 'string');
  const owner = name === undefined ? 'the document' : quoted(name);
  return typeof path.at(-1) === 'number' ? `an item of ${owner}` : owner;
}

function report(issue: Issue, { value, locate }: YamlDocument, problems: Problems): void {
  const { path, message } = issue;
  if (issue.code === 'unrecognized_keys') {
    for (const key of issue.keys.slice(0, 100)) {
      const text = `${quoted(key)} is not a key here${didYouMean(key, message.split(' '))}`;
      problems.error(locate([...path, key], 'key'), 'UNKNOWN_KEY', text);
    }
  } else if (issue.code === 'invalid_key') {
    const text = `${subjectOf(path)} ${issue.issues[0]?.message}`;
    problems.error(locate(path, 'key'), 'INVALID_VALUE', text);
  } else if (valueAt(value, path) === undefined) {
    problems.error(locate(path), 'MISSING_KEY', `${subjectOf(path)} is required`);
  } else {
    problems.error(locate(path), 'INVALID_VALUE', `${subjectOf(path)} ${message}`);
  }
}

/** Fits a document to a schema of `z.strictObject`s, with each error at its line. */
export function parseShape<T>(
  schema: z.ZodType<T>,
  document: YamlDocument,
): { value?: T; problems: Problem[] } {
  const parsed = schema.safeParse(document.value, { error: wording });
  if (parsed.success) return { value: parsed.data, problems: [] };
  const problems = new Problems();
  for (const issue of parsed.error.issues.flatMap(specific)) report(issue, document, problems);
  return { problems: problems.list() };
}
