import {
  arrayOf,
  checkJson,
  describeFile,
  describeFiles,
  fieldsOf,
  fileOf,
  itemsOf,
  type JsonText,
  kindOf,
  objectOf,
} from '@interlock/json';
import { memoize } from '@interlock/plan';
import { record, share } from '../changes/record';
import { MASK, type NoteList, type Range } from '../changes/text';
import type { Draft } from '../draft';
import type { Note, Provenance, Run } from '../run';
import { combined } from './provenance';
import { mask, maskText } from './secrets';

/** For each note, the set of secrets that it was last masked with. */
const maskedWith = new WeakMap<Note, Run['secrets']>();

function withFilesDescribed(note: string): string {
  if (!/;base64,/i.test(note)) return note;
  const file = fileOf(note);
  if (file) return describeFile(file);
  const checked = checkJson(note);
  return checked.ok ? describeFiles(checked.json) : note;
}

export function addNotes(draft: Draft, texts: readonly string[], about: Omit<Note, 'text'>): void {
  if (texts.length === 0) return;
  const described = draft.workflow.describesFiles ? texts.map(withFilesDescribed) : texts;
  const shared = described.map((text) => share(draft, maskText(draft.run, text)));
  record(draft, 'noted', {
    texts: shared,
    step: about.step,
    isItem: about.isItem,
    suppliers: about.suppliers,
  });
}

/** The masked text as ranges of the old one, so that the change copies none of a remembered note. */
function partsOf(old: string, masked: string): (Range | string)[] {
  let from = 0;
  return masked.split(/("?\[redacted\]"?)/).map((piece) => {
    const at = piece.includes(MASK) ? -1 : old.indexOf(piece, from);
    if (at < 0) return piece;
    from = at + piece.length;
    return [at, from];
  });
}

/** A secret can be learnt after a note that holds it was made. */
export function maskNotes(draft: Draft): void {
  const { run } = draft;
  if (run.secrets.size === 0) return;
  for (const of of ['memories', 'notes'] as const) {
    run[of].forEach((note, index) => {
      if (maskedWith.get(note) === run.secrets) return;
      const masked = maskText(run, note.text);
      if (masked === note.text) maskedWith.set(note, run.secrets);
      else record(draft, 'note_masked', { of, index, parts: partsOf(note.text, masked) });
    });
  }
}

/** What a `for_each` took its items from. */
export interface SourceLists {
  readonly lists: readonly JsonText[];
  /** The steps whose outputs hold them. */
  readonly steps: readonly string[];
}

function without(json: JsonText, list: JsonText): JsonText {
  if (!json.includes(list)) return json;
  if (kindOf(json) === 'array') {
    return arrayOf(itemsOf(json).flatMap((item) => (item === list ? [] : without(item, list))));
  }
  if (kindOf(json) !== 'object') return json;
  const kept = [...fieldsOf(json)].filter(([, field]) => field !== list);
  return objectOf(kept.map(([name, field]) => [name, without(field, list)]));
}

/** The note's text with no source list in it. Undefined if that leaves nothing. */
function textWithout(run: Run, note: Note, from: SourceLists): string | undefined {
  const { text, step = '', isItem } = note;
  if (isItem && from.steps.includes(step)) return undefined;
  const lists = text.includes(MASK) ? from.lists.map((list) => mask(run, list)) : [];
  const described = text.includes('[file: ') ? lists.concat(from.lists).map(describeFiles) : [];
  const held = lists.concat(from.lists, described).filter((list) => text.includes(list));
  if (held.length === 0) return text;
  const checked = checkJson(text);
  if (!checked.ok) return held.reduce((rest, list) => rest.replaceAll(list, ''), text);
  if (held.includes(checked.json)) return undefined;
  const rest = held.reduce(without, checked.json);
  return rest === '{}' ? undefined : rest;
}

const trimmed = memoize<SourceLists, Map<Note, string | undefined>>(() => new Map());

export interface NoteChoice {
  /** Only the notes of these steps. */
  readonly sees?: readonly string[];
  readonly omits?: SourceLists;
}

export interface ChosenNotes extends Required<Pick<NoteList, 'memories' | 'notes'>> {
  readonly provenance: Provenance;
}

function extend(entries: ChosenNotes['notes'][number][], index: number): void {
  const last = entries.at(-1);
  if (last && !('text' in last) && last[1] === index) {
    entries[entries.length - 1] = [last[0], index + 1];
  } else entries.push([index, index + 1]);
}

/** The notes that a request may hold. */
export function chooseNotes(draft: Draft, { sees, omits }: NoteChoice = {}): ChosenNotes {
  maskNotes(draft);
  const { run, recordedNotes = Infinity } = draft;
  const textOf = (note: Note): string | undefined => {
    if (sees && !sees.includes(note.step ?? '')) return undefined;
    if (!omits) return note.text;
    const known = trimmed(omits);
    if (!known.has(note)) known.set(note, textWithout(run, note, omits));
    return known.get(note);
  };
  const memories: Range[] = [];
  const notes: ChosenNotes['notes'][number][] = [];
  const supplied: Note[] = [];
  run.memories.forEach((note, index) => {
    if (textOf(note) !== note.text) return;
    if (note.suppliers) supplied.push(note);
    extend(memories, index);
  });
  run.notes.forEach((note, index) => {
    const text = textOf(note);
    if (text === undefined) return;
    if (note.suppliers) supplied.push(note);
    if (text === note.text && index < recordedNotes) extend(notes, index);
    else notes.push({ text });
  });
  return { memories, notes, provenance: combined(supplied) };
}

export const noteList = (
  { memories, notes }: Pick<ChosenNotes, 'memories' | 'notes'>,
  { as, before, between }: Pick<NoteList, 'as' | 'before' | 'between'>,
): NoteList => ({
  as,
  before,
  between,
  memories: memories.length > 0 ? memories : undefined,
  notes,
});
