import { proseOf } from '../search/keywords';

export interface Prompt {
  /** What the goal says in words. */
  readonly subject: readonly string[];
  /** Those that are prose. */
  readonly notes: readonly string[];
  /** The whole message, with escaped line breaks restored. */
  readonly text: string;
}

/** A note of several lines comes as a JSON string. One that is a JSON object is no prose. */
function wordsOf(note: string): string[] {
  if (note.startsWith('{')) return [];
  return [note.replace(/^"(.*)"$/, '$1.').replaceAll('\\n', ', ')];
}

/** Takes apart a user message of the form `goal: <JSON>`, then one `- ` item for each note. */
export function readPrompt(message: string): Prompt {
  const goal = /^goal: (\{.*\})$/m.exec(message)?.[1];
  const [, ...notes] = message.split('\n- ');
  return {
    subject: goal ? proseOf(JSON.parse(goal)) : [message],
    notes: notes.flatMap(wordsOf),
    text: message.replaceAll('\\n', '\n'),
  };
}
