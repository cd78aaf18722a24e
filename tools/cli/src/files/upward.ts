import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** Looks in `start` and the folders above it. What another user left in, say, /tmp is not trusted. */
export function findUpward(name: string, start = '.'): string | undefined {
  const first = resolve(start);
  const trusted = [process.getuid?.() ?? 0, statSync(first).uid];
  for (let folder = first; ; folder = dirname(folder)) {
    const found = statSync(join(folder, name), { throwIfNoEntry: false });
    if (found && trusted.includes(found.uid)) return join(folder, name);
    if (folder === dirname(folder)) return undefined;
  }
}
