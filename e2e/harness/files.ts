import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export type Files = Record<string, string | Uint8Array>;

/** Writes the files into `folder`, or into a new temporary one that the caller removes. */
export function writeFiles(
  files: Files,
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'interlock-test-'))),
): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
