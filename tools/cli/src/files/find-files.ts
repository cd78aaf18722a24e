import { statSync } from 'node:fs';
import { join, normalize, resolve } from 'node:path';
import { glob } from 'tinyglobby';
import { readBytes, unreadable } from './text';

export interface FoundFile {
  readonly path: string;
  readonly text: string;
  /** It was given by name, and not met in a folder. */
  readonly isNamed: boolean;
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw unreadable(path, error);
  }
}

async function pathsUnder(folder: string, pattern: string): Promise<string[]> {
  const options = { cwd: folder, ignore: ['**/node_modules/**'], caseSensitiveMatch: false };
  return (await glob(pattern, options)).sort().map((path) => join(folder, path));
}

/**
 * Reads the named files, and those that match `pattern` in the named folders, once each. Text is
 * cut just past `sizeLimit` and bytes that are not UTF-8 become U+FFFD; the YAML reader names both.
 */
export async function findFiles(
  paths: readonly string[],
  pattern: string,
  sizeLimit: number,
): Promise<FoundFile[]> {
  const files = new Map<string, FoundFile>();
  for (const given of paths) {
    const isNamed = !isFolder(given);
    for (const path of isNamed ? [normalize(given)] : await pathsUnder(given, pattern)) {
      if (files.has(resolve(path)) && !isNamed) continue;
      files.set(resolve(path), {
        path,
        isNamed,
        text: (await readBytes(path, sizeLimit)).toString(),
      });
    }
  }
  return [...files.values()];
}
