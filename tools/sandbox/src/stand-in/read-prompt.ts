import { proseOf } from '../search/keywords';

export interface Prompt {
  /** What the goal says in words. */
  readonly subject: string;
  readonly notes: readonly string[];
  /** The whole message, with escaped line breaks restored. */
  readonly text: string;
}

/** Takes apart a user message of the form `goal: <JSON>`, then one `- ` item for each note. */
export function readPrompt(message: string): Prompt {
  const goal = /^goal: (\{.*\})$/m.exec(message)?.[1];
  const [, ...notes] = message.split('\n- ');
  return {
    subject: goal ? proseOf(JSON.parse(goal)).join(' ') : message,
    notes: notes.map((note) => note.replace(/\s*\n\s*/g, ' ')),
    text: message.replaceAll('\\n', '\n'),
  };
}
