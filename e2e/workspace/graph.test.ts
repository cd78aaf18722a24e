import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { scratchWorkspace } from './scratch-workspace';

const { append, show } = scratchWorkspace();

const affectedBy = async (file: string) =>
  (await show(`projects --affected --files=${file}`)).sort();

test('an edit of a library affects its dependants and no other project', async () => {
  expect(await affectedBy('libs/client/src/backoff.ts')).toEqual([
    'bench',
    'client',
    'e2e',
    'testcontainers',
  ]);
});

test('a new import makes its project a dependant, and those above it too', async () => {
  append('libs/sample/project.json', '{ "name": "sample" }');
  append('libs/sample/src/index.ts', 'export type Sample = string;');
  expect(await affectedBy('libs/sample/src/index.ts')).toEqual(['sample']);

  append('libs/client/src/index.ts', "export type { Sample } from '@interlock/sample';");
  expect(await affectedBy('libs/sample/src/index.ts')).toEqual([
    'bench',
    'client',
    'e2e',
    'sample',
    'testcontainers',
  ]);
});

test('an edit of an app, or of an example, affects the end-to-end tests', async () => {
  expect(await affectedBy('apps/hydrator/src/main.ts')).toEqual(['e2e', 'hydrator']);
  expect(await affectedBy('examples/interlock.yaml')).toEqual(['e2e', 'workspace']);
});

test('source in a folder with no project.json is refused, because nothing would check its types', async () => {
  append('libs/stray/src/index.ts', 'export {};');
  await expect(show('projects')).rejects.toThrow('its folder needs a project.json');
});

test('each document and environment variable that a unit test reads is an input of its target', () => {
  const { testRunner, node } = JSON.parse(readFileSync('nx.json', 'utf8')).namedInputs;
  const variables = [...testRunner, ...node].map(({ env }) => env);
  const reads = globSync('{apps,libs,tools}/*/project.json').flatMap((manifest) => {
    const { name, namedInputs } = JSON.parse(readFileSync(manifest, 'utf8'));
    const declared = [...variables, ...(namedInputs?.readByTests ?? [])];
    const text = globSync(`${dirname(manifest)}/src/**/{*.test.*,testing/**/*.ts}`)
      .map((file) => readFileSync(file, 'utf8'))
      .join('\n');
    const files = (
      text.match(/(?<=['"`](\.\.\/)*)(docs|examples|deploy|e2e)\/[\w./-]+/g) ?? []
    ).filter(existsSync);
    return [
      ...files.map((file) => `{workspaceRoot}/${file}`),
      ...(text.match(/(?<=process\.env\.)\w+/g) ?? []),
    ].map((input) => ({ name, input, isDeclared: declared.includes(input) }));
  });
  expect(reads).toContainEqual({
    name: 'plan',
    input: '{workspaceRoot}/docs/expressions.md',
    isDeclared: true,
  });
  expect(reads.filter(({ isDeclared }) => !isDeclared)).toEqual([]);
});
