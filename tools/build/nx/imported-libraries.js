// Nx's graph counts the imports of tests too. A build needs only what the source imports.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';

const LIBRARY_IMPORT = /(?<=\b(?:from |import[ (]\s*)['"]@interlock\/)[\w-]+/g;
const TESTS = ['**/*.test.*', '**/testing/**', '**/generated/**'];

/**
 * Gives a function that lists the libraries which a project's source imports, directly or through
 * other libraries. Each project's files are read once.
 * @type {(workspaceRoot: string) => (projectRoot: string) => string[]}
 */
export function importedLibraries(workspaceRoot) {
  /** @type {Map<string, string[]>} */
  const known = new Map();

  /** @type {(projectRoot: string) => string[]} */
  function directImports(projectRoot) {
    if (!known.has(projectRoot)) {
      const cwd = join(workspaceRoot, projectRoot);
      const files = globSync('src/**/*.{ts,tsx}', { cwd, ignore: TESTS, absolute: true });
      const names = files.flatMap((file) => readFileSync(file, 'utf8').match(LIBRARY_IMPORT) ?? []);
      known.set(projectRoot, names);
    }
    return known.get(projectRoot);
  }

  return (projectRoot) => {
    const names = new Set(directImports(projectRoot));
    for (const name of names) directImports(`libs/${name}`).forEach((next) => names.add(next));
    return [...names].sort();
  };
}
