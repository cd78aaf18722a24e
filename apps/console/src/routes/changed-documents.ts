import type { RouteDetail } from '@interlock/api';
import { structuredPatch } from 'diff';

type Documents = RouteDetail['documents'];

export interface ChangedDocument {
  name: string;
  before?: string;
  after?: string;
  /** Groups of lines. Each line starts with `+`, `-` or a space. */
  hunks: string[][];
}

/** A line diff takes time quadratic in the number of edits. Above this, the whole text is shown. */
const MAX_EDITS = 2000;

function byName(documents: Documents): Map<string, { versions: string; text: string }> {
  const named = new Map<string, { versions: string; text: string }>();
  // A route and its child may pin different versions of one document.
  for (const { kind, id, version, text } of documents) {
    const other = named.get(`${kind} ${id}`);
    named.set(`${kind} ${id}`, {
      versions: `${other ? `${other.versions}, ` : ''}v${version}`,
      text: `${other ? `${other.text}---\n` : ''}${text.trimEnd()}\n`,
    });
  }
  return named;
}

const signed = (sign: string, text: string): string[] =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => sign + line);

export function changedDocuments(from: Documents, to: Documents): ChangedDocument[] {
  const [older, newer] = [byName(from), byName(to)];
  return [...new Set([...newer.keys(), ...older.keys()])].flatMap((name) => {
    const [before, after] = [older.get(name), newer.get(name)];
    const [was, is] = [before?.text ?? '', after?.text ?? ''];
    if (was === is) return [];
    const patch = structuredPatch('', '', was, is, '', '', {
      context: 3,
      maxEditLength: MAX_EDITS,
    });
    const hunks = patch?.hunks.map(({ lines }) => lines) ?? [
      [...signed('-', was), ...signed('+', is)],
    ];
    return [{ name, before: before?.versions, after: after?.versions, hunks }];
  });
}
