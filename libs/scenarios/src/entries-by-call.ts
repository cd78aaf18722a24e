import type { Call } from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import { callName } from './names';

export type Entry = Record<string, unknown>;

/** Joins equal neighbours with `times`. The last needs none, because a poll's last entry repeats. */
function ofPoll(entries: readonly Entry[]): Entry[] {
  const runs: { entry: Entry; text: string; times: number }[] = [];
  for (const entry of entries) {
    const [last, text] = [runs.at(-1), writeJson(entry)];
    if (last?.text === text) last.times += 1;
    else runs.push({ entry, text, times: 1 });
  }
  return runs.map(({ entry, times }, index) =>
    times > 1 && index < runs.length - 1 ? { ...entry, times } : entry,
  );
}

/** Entries by call name. Those of a fan-out say which item they are for, as items end in any order. */
export class EntriesByCall {
  readonly #lists = new Map<string, Entry[]>();

  constructor(private readonly polls: ReadonlySet<string>) {}

  add(call: Call, entry: Entry): void {
    const list = this.#lists.get(callName(call)) ?? [];
    this.#lists.set(callName(call), list);
    list.push({ item: call.index, ...entry });
  }

  written(keep: (entry: Entry) => boolean = () => true): Map<string, Entry | Entry[]> {
    const written = new Map<string, Entry | Entry[]>();
    for (const [name, list] of this.#lists) {
      const isFanOut = new Set(list.map(({ item }) => item)).size > 1;
      const all = isFanOut ? list : list.map(({ item, ...entry }) => entry);
      const entries = this.polls.has(name) ? ofPoll(all) : all;
      const [only, second] = entries;
      if (entries.some(keep)) written.set(name, only && !second ? only : entries);
    }
    return written;
  }
}
