import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratchWorkspace } from './scratch-workspace';

const { root, run, append, nx } = scratchWorkspace();

const BOUNDARY = '@nx/enforce-module-boundaries';
const PATHS = 'import-x/no-restricted-paths';
const RUNTIME = 'apps/runtime/src';

const SWITCH = `export function size(kind: 'a' | 'b'): number {
  switch (kind) { case 'a': return 1; default: return 2; }
}`;

/** What is wrong, the file, its text, and the one rule that refuses it. */
const REFUSED = [
  [
    'a cycle of type-only imports',
    'libs/text/src/a.ts',
    "import type { B } from './b'; export type A = B[];",
    'import-x/no-cycle',
  ],
  [
    'a cycle through a re-export',
    'libs/text/src/b.ts',
    "export type { A } from './a'; export type B = 1;",
    'import-x/no-cycle',
  ],
  [
    'a cycle of projects that a test closes',
    'libs/client/src/a.test.ts',
    "import '@interlock/testcontainers';",
    BOUNDARY,
  ],
  [
    'a pure library that imports an impure one',
    'libs/plan/src/a.ts',
    "import '@interlock/settings';",
    BOUNDARY,
  ],
  [
    'the interpreter importing definitions',
    'libs/interpreter/src/a.ts',
    "import '@interlock/definitions';",
    BOUNDARY,
  ],
  [
    'the console importing a server library',
    'apps/console/src/a.ts',
    "import '@interlock/plan';",
    BOUNDARY,
  ],
  [
    'an import of an app',
    'tools/cli/src/a.ts',
    "import '../../../apps/hydrator/src/main';",
    BOUNDARY,
  ],
  [
    'a relative path into a library',
    'tools/cli/src/b.ts',
    "import '../../../libs/text/src/quoted';",
    BOUNDARY,
  ],
  [
    "an import that bypasses a library's index",
    'tools/cli/src/c.ts',
    "import '@interlock/text/quoted';",
    'no-restricted-imports',
  ],
  ['I/O in a pure library', 'libs/plan/src/b.ts', "import 'node:fs';", 'no-restricted-imports'],
  [
    'the clock in a pure library',
    'libs/plan/src/c.ts',
    'export const now = Date.now();',
    'no-restricted-syntax',
  ],
  [
    'the environment in a pure library',
    'libs/plan/src/d.ts',
    'export const { env } = process;',
    'no-restricted-globals',
  ],
  ['an import from a higher floor', `${RUNTIME}/store/a.ts`, "import '../api/allowed';", PATHS],
  [
    'an import into a folder that is on no floor',
    `${RUNTIME}/unlisted/a.ts`,
    "import '../store/allowed';",
    PATHS,
  ],
  ['the pool outside the store', `${RUNTIME}/api/a.ts`, "import '../database/database';", PATHS],
  [
    'pg-boss outside its adapter',
    `${RUNTIME}/store/b.ts`,
    "import 'pg-boss';",
    'no-restricted-imports',
  ],
  [
    'the system clock in the runtime',
    `${RUNTIME}/runs/a.ts`,
    'export const now = new Date();',
    'no-restricted-syntax',
  ],
  [
    'an API call that reads every namespace',
    `${RUNTIME}/api/b.ts`,
    "export { ALL_NAMESPACES } from '../store/scope';",
    'no-restricted-imports',
  ],
  [
    'a default that hides a member of a union',
    'libs/text/src/c.ts',
    SWITCH,
    '@typescript-eslint/switch-exhaustiveness-check',
  ],
];

const ALLOWED = [
  ['an import of a listed library', 'libs/plan/src/allowed.ts', "import '@interlock/json';"],
  ['an import from a lower floor', `${RUNTIME}/api/allowed.ts`, "import '../store/allowed';"],
  ['the pool in the store', `${RUNTIME}/store/allowed.ts`, "import '../database/database';"],
  ['pg-boss in its adapter', `${RUNTIME}/job-queue/allowed.ts`, "import 'pg-boss';"],
];

describe('ESLint, in a checkout where Nx has never run,', () => {
  const rulesByFile = new Map<string, string[]>();

  beforeAll(async () => {
    const files = [...REFUSED, ...ALLOWED].map(([, file, text]) => {
      mkdirSync(dirname(join(root, file)), { recursive: true });
      writeFileSync(join(root, file), text);
      return file;
    });
    const { stdout } = await run('eslint', [...files, '--format=json']);
    for (const { filePath, messages } of JSON.parse(stdout)) {
      rulesByFile.set(
        filePath,
        messages.map(({ ruleId }) => ruleId),
      );
    }
    return () => files.forEach((file) => rmSync(join(root, file)));
  });

  test.each(REFUSED)('refuses %s', (_, file, _text, rule) => {
    expect(rulesByFile.get(join(root, file))).toEqual([rule]);
  });

  test.each(ALLOWED)('allows %s', (_, file) => {
    expect(rulesByFile.get(join(root, file))).toEqual([]);
  });
});

test('nx fails the projects that have problems, in tests and root files too, and prints them', async () => {
  append('libs/text/src/crossing.ts', "import '@interlock/json';\n");
  append('libs/json/src/loose.test.ts', 'export const same = 1 == 1;\n');
  append('bin/loose.js', 'export const same = 1 == 1;\n');
  const { exitCode, failed, output } = await nx(
    'run-many -t lint -p text json namespaces workspace',
  );
  expect({ exitCode, failed }).toEqual({
    exitCode: 1,
    failed: ['json:lint', 'text:lint', 'workspace:lint'],
  });
  for (const file of ['crossing.ts', 'loose.test.ts', 'loose.js']) expect(output).toContain(file);
});

test("proto's lint target runs buf lint", async () => {
  append(
    'libs/proto/proto/interlock/v1/sample.proto',
    'syntax = "proto3"; package interlock.v1; message lower_case {}',
  );
  const { exitCode, output } = await nx('lint proto');
  expect(exitCode).not.toBe(0);
  expect(output).toContain('should be PascalCase');
});
