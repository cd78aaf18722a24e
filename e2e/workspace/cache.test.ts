import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratchWorkspace } from './scratch-workspace';

const { root, read, append, nx } = scratchWorkspace();

const COMMENT = '\n// An edit.\n';

describe('lint, types and unit tests', () => {
  const ALL_CHECKS = 'run-many -t lint typecheck test -p namespaces';

  beforeAll(async () => {
    const first = await nx(ALL_CHECKS);
    expect(first.failed, first.output).toEqual([]);
    expect(first.executed).toEqual([
      'namespaces:lint',
      'namespaces:test',
      'namespaces:typecheck',
      'proto:generate',
    ]);
  });

  test('come from the cache the second time, even after an edit of an unrelated project', async () => {
    append('libs/client/src/index.ts', COMMENT);
    expect(await nx(ALL_CHECKS)).toMatchObject({ exitCode: 0, executed: [] });
  });

  test.each([
    ['eslint.config.js', 'namespaces:lint'],
    ['vitest.config.ts', 'namespaces:test'],
  ])('an edit of %s runs only %s again', async (file, task) => {
    append(file, COMMENT);
    expect((await nx(ALL_CHECKS)).executed).toEqual([task]);
  });

  test('an edit of tsconfig.json checks the types again', async () => {
    append('tsconfig.json', COMMENT);
    expect((await nx('typecheck namespaces')).executed).toContain('namespaces:typecheck');
  });

  test.each([{ PROPERTY_SEED: '12345' }, { TZ: 'Pacific/Chatham' }])(
    '%j runs the tests again',
    async (env) => {
      expect((await nx(ALL_CHECKS, env)).executed).toEqual(['namespaces:test']);
    },
  );

  test('an edit of a page that a unit test reads runs that test again', async () => {
    await nx('test settings');
    append('docs/concepts.md', '\nAn edit.\n');
    expect(await nx('test settings')).toMatchObject({ exitCode: 0, executed: [] });
    append('docs/settings.md', '\nAn edit.\n');
    expect((await nx('test settings')).executed).toEqual(['settings:test']);
  });

  test('an edit of a proto reaches the types of its users, and a failure is not cached', async () => {
    const proto = 'libs/proto/proto/interlock/v1/sample.proto';
    append(proto, 'syntax = "proto3"; package interlock.v1; message Sample { string id = 1; }');
    append(
      'libs/client/src/sample.ts',
      "import type { v1 } from '@interlock/proto';\nexport const sample: v1.Sample = { id: '' };\n",
    );
    const command = 'run-many -t typecheck -p client namespaces';
    expect((await nx(command)).exitCode).toBe(0);

    append(proto, 'message Other { string id = 1; }');
    expect((await nx(command)).executed).toEqual(['client:typecheck', 'proto:generate']);

    append('libs/client/src/sample.ts', 'export const other: v1.Other = { id: 1 };\n');
    for (const { exitCode, failed, output } of [await nx(command), await nx(command)]) {
      expect({ exitCode, failed }).toEqual({ exitCode: 1, failed: ['client:typecheck'] });
      expect(output).toMatch(/sample\.ts\(3,\d+\): error TS2322/);
    }
  });
});

describe('builds', () => {
  const BUILD = 'run-many -t build';

  beforeAll(async () => {
    const { failed, output } = await nx(BUILD);
    expect(failed, output).toEqual([]);
  });

  test('are restored from the cache after edits of tests', async () => {
    const built = read('dist/runtime/main.js');
    rmSync(join(root, 'dist'), { recursive: true });
    append('libs/plan/src/json-schema.test.ts', COMMENT);
    append('libs/definitions/src/testing/files.ts', COMMENT);
    expect((await nx(BUILD)).executed).toEqual([]);
    expect(read('dist/runtime/main.js')).toBe(built);
  });

  test('run again for a library that the source imports, and not for one that only tests import', async () => {
    // The tests of postgres and of the runtime import dev-stack.
    append('libs/dev-stack/src/index.ts', COMMENT);
    expect((await nx(BUILD)).executed).toEqual([
      'bench:build',
      'chaos:build',
      'cli:build',
      'tour:build',
    ]);
  });

  test('run again for a library that is imported through another', async () => {
    // The tour imports dev-stack, which imports dev-identity.
    append('libs/dev-identity/src/index.ts', COMMENT);
    expect((await nx('build tour')).executed).toEqual(['tour:build']);
  });
});
