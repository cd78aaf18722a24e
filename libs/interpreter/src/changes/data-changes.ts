// Changes to what a run knows.
import { JsonNode } from '@interlock/json';
import type { Evidence, RunEvent } from '../events/event';
import type { Note, Provenance } from '../run';
import type { Complete } from './copies';
import { existing, type ChangeContext } from './change-context';
import { type Excerpt, type Range, type Text, writeJsonText, writeText } from './text';

/** The one value of an event that later changes may need whole. */
export function textOfEvent(event: RunEvent): string | undefined {
  if (event.type === 'moved') return event.arguments;
  if (event.type === 'child_ended') return event.result;
  if (event.type === 'signal_received') return event.data;
  if (event.type !== 'call_ended') return undefined;
  const { outcome } = event;
  if (outcome.kind === 'replied') return outcome.body;
  return outcome.kind === 'completed' ? outcome.text : undefined;
}

export interface StoredEvidence extends Omit<Evidence, 'sent' | 'reply'> {
  readonly sent: Text;
  readonly reply: Text;
}

interface MaskedNote {
  readonly of: 'notes' | 'memories';
  readonly index: number;
  /** The new text, as ranges of the old one with the masks between them. */
  readonly parts: readonly (Range | string)[];
}

export const DATA_CHANGES = {
  /** A text that holds a file of an earlier one is stored in pieces, which name that file. */
  text({ run }: ChangeContext, text: string | readonly (string | Excerpt)[]): void {
    let whole = '';
    for (const piece of typeof text === 'string' ? [text] : text) {
      whole += typeof piece === 'string' ? piece : writeText(run, piece.of).slice(...piece.range);
    }
    run.texts = run.texts.push(whole);
  },

  text_of({ run, event }: ChangeContext, source: 'goal' | 'event'): void {
    const text = source === 'goal' ? run.goal.json : textOfEvent(event);
    run.texts = run.texts.push(existing(text, "its event's text"));
  },

  output({ run }: ChangeContext, { name, json }: { name: string; json: Text }): void {
    run.outputs = new Map(run.outputs).set(name, new JsonNode(writeJsonText(run, json)));
  },

  call_result({ run }: ChangeContext, { name, json }: { name: string; json: Text }): void {
    run.callResults = new Map(run.callResults).set(name, new JsonNode(writeJsonText(run, json)));
  },

  signal({ run }: ChangeContext, { name, json }: { name: string; json: Text }): void {
    run.signals = new Map(run.signals).set(name, new JsonNode(writeJsonText(run, json)));
  },

  named({ run }: ChangeContext, { sub, name }: { sub: string; name: string }): void {
    run.names = new Map(run.names).set(sub, name);
  },

  provenance({ run }: ChangeContext, { of, ...provenance }: Provenance & { of: string }): void {
    run.provenance = new Map(run.provenance).set(of, provenance);
  },

  /** The notes are those of the event, which has none once their run is erased. */
  remembered({ run, event }: ChangeContext): void {
    const memory = existing(event.type === 'remembered' ? event : undefined, 'a memory');
    const { notes, suppliers } = memory;
    run.memoriesDue -= 1;
    run.memories = run.memories.concat(notes.map((text) => ({ text, suppliers })));
  },

  noted({ run }: ChangeContext, stored: Omit<Note, 'text'> & { texts: Text[] }): void {
    const { texts, step, isItem, suppliers } = stored;
    const noteOf = (text: Text): Complete<Note> => ({
      text: writeText(run, text),
      step,
      isItem,
      suppliers,
    });
    run.notes = run.notes.concat(texts.map(noteOf));
  },

  note_masked({ run }: ChangeContext, { of, index, parts }: MaskedNote): void {
    const note = run[of][index];
    if (!note) return; // It was a memory, and has been erased.
    const pieces = parts.map((part) =>
      typeof part === 'string' ? part : note.text.slice(...part),
    );
    run[of] = run[of].with(index, { ...note, text: pieces.join('') });
  },

  queries({ run }: ChangeContext, { name, queries }: { name: string; queries: Text[] }): void {
    const written = queries.map((query) => writeJsonText(run, query));
    run.queries = new Map(run.queries).set(name, written);
  },

  answered({ run }: ChangeContext, { role, json }: { role: string; json: Text }): void {
    run.answer = { role, json: writeJsonText(run, json) };
  },

  result({ run }: ChangeContext, json: Text): void {
    run.result = writeJsonText(run, json);
  },

  secrets({ run }: ChangeContext, secrets: readonly string[]): void {
    run.secrets = run.secrets.union(secrets);
  },

  evidence({ run }: ChangeContext, stored: StoredEvidence): void {
    const [sent, reply] = [writeJsonText(run, stored.sent), writeJsonText(run, stored.reply)];
    run.evidence = run.evidence.push({ ...stored, sent, reply });
  },
};
