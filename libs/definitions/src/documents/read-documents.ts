import { listed, nearest, quoted } from '@interlock/text';
import type * as z from 'zod';
import { formatProblem, Place, type Problem, Problems } from '../problems';
import { DEFAULT_LIMITS, type DefinitionLimits } from '../settings';
import { parseShape } from '../yaml/parse-shape';
import { readYaml, type SourceFile, type YamlDocument } from '../yaml/read-yaml';
import { type Document, keyOf, type DocumentKind, KINDS, ofKind, SHAPES } from './document';
import { Id } from './terms';
import { checkCapability, checkCorpus } from './tool-rules';

/** The documents in a set of files, before any reference is followed. */
export interface Reading {
  readonly documents: readonly Document[];
  /** The errors of each document that has some, by its key. */
  readonly faulty: ReadonlyMap<string, readonly Problem[]>;
  /** The errors that hide what a file or a document defines. */
  readonly unreadable: readonly Problem[];
}

export const problemsOf = ({ faulty, unreadable }: Reading): Problem[] => [
  ...unreadable,
  ...[...faulty.values()].flat(),
];

/** A top-level list holds several documents, as JSON has no `---`. */
const spread = (document: YamlDocument): YamlDocument[] =>
  Array.isArray(document.value)
    ? document.value.map((value: unknown, index) => ({
        value,
        locate: (path, part) => document.locate([index, ...path], part),
      }))
    : [document];

function kindOf(keys: string[], place: Place, problems: Problems): DocumentKind | undefined {
  const [kind, second] = keys.flatMap((key) => KINDS.filter((known) => known === key));
  if (kind && !second) return kind;
  const slip = keys.find((key) => nearest(key, KINDS));
  if (second) {
    const isReference = kind === 'route' && (second === 'workflow' || second === 'prompt');
    const hint = isReference ? `, or name the route's ${second} with "${second}_id"` : '';
    const message = `this is both a ${kind} and a ${second}; put "---" between two documents${hint}`;
    problems.error(place.at(second).key, 'UNKNOWN_DOCUMENT', message);
  } else if (slip !== undefined) {
    const message = `${quoted(slip)} is no type of document; did you mean "${nearest(slip, KINDS)}"?`;
    problems.error(place.at(slip).key, 'UNKNOWN_DOCUMENT', message);
  } else {
    problems.error(
      place,
      'UNKNOWN_DOCUMENT',
      `a definition needs one of the keys ${listed(KINDS)}`,
    );
  }
  return undefined;
}

/** Decoding as UTF-8 leaves NULs for UTF-16, and U+FFFD for the letters of a legacy code page. */
function encodingProblem({ path, text }: SourceFile): Problem | undefined {
  const offset = text.search(/[\0\uFFFD]/);
  if (offset < 0) return undefined;
  const lines = text.slice(0, offset).split('\n');
  const where = { file: path, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
  const message = 'the file is not UTF-8 text; save it as UTF-8';
  return { ...where, severity: 'error', code: 'NOT_UTF8', message };
}

class DocumentReader {
  readonly unreadable = new Problems();
  private readonly documents = new Map<string, Document>();
  private readonly faulty = new Map<string, Problem[]>();

  get reading(): Reading {
    const documents = [...this.documents.values()];
    return { documents, faulty: this.faulty, unreadable: this.unreadable.list() };
  }

  file(file: SourceFile, limits: DefinitionLimits): void {
    const { documents, problems } = readYaml(file, limits);
    this.unreadable.add(problems);
    for (const document of documents.flatMap(spread)) this.document(document);
  }

  private document(source: YamlDocument): void {
    const place = new Place(source.locate);
    const written = (typeof source.value === 'object' ? { ...source.value } : {}) as Record<
      string,
      unknown
    >;
    const kind = kindOf(Object.keys(written), place, this.unreadable);
    if (!kind) return;

    const shaped = parseShape(SHAPES[kind] as z.ZodType<Document['content']>, source);
    const named = Id.safeParse(written[kind]);
    if (!named.success) return this.unreadable.add(shaped.problems);
    const id = named.data;
    const key = keyOf({ kind, id });
    const problems = new Problems();
    problems.add(shaped.problems);

    const documents = shaped.value ? [{ kind, id, content: shaped.value, written, place }] : [];
    for (const capability of ofKind(documents, 'capability')) checkCapability(capability, problems);
    for (const corpus of ofKind(documents, 'corpus')) checkCorpus(corpus, problems);
    const earlier = this.documents.get(key)?.place.location;
    if (earlier) {
      const message = `${kind} ${quoted(id)} is already defined at ${earlier.file}:${earlier.line}`;
      problems.error(place.at(kind), 'DUPLICATE_DOCUMENT', message);
    }

    if (documents[0] && problems.errorCount === 0) this.documents.set(key, documents[0]);
    else this.faulty.set(key, [...(this.faulty.get(key) ?? []), ...problems.list()].slice(0, 100));
  }
}

export function readDocuments(
  files: readonly SourceFile[],
  limits: DefinitionLimits = DEFAULT_LIMITS,
): Reading {
  const reader = new DocumentReader();
  for (const file of files) {
    const misread = encodingProblem(file);
    if (misread) reader.unreadable.add([misread]);
    else reader.file(file, limits);
  }
  return reader.reading;
}

/**
 * Reads text that the catalogue stored. It met the limits when it was published, so today's do not
 * apply. Throws if it is invalid, because going on without a capability would drop its controls.
 */
export function readStoredDocument(file: SourceFile): Document {
  const reader = new DocumentReader();
  reader.file(file, {
    ...DEFAULT_LIMITS,
    definition_size: Infinity,
    nesting: Infinity,
    states: Infinity,
  });
  const { reading } = reader;
  if (reading.documents[0]) return reading.documents[0];
  throw new Error(problemsOf(reading).map(formatProblem).join('\n'));
}
