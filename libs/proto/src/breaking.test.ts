import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';

// At a release: buf build libs/proto --path libs/proto/proto/interlock/v1 --exclude-source-info
// --output libs/proto/released.binpb
const checkAgainstRelease = (module) =>
  execa('buf', ['breaking', module, '--against', 'libs/proto/released.binpb'], {
    preferLocal: true,
    reject: false,
  });

test('the public API breaks no client of the last release', async () => {
  expect(await checkAgainstRelease('libs/proto')).toMatchObject({ exitCode: 0, stdout: '' });
});

test('a renamed field would be caught', async () => {
  const copy = mkdtempSync(join(tmpdir(), 'interlock-proto-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  cpSync('libs/proto', copy, { recursive: true });
  const file = join(copy, 'proto/interlock/v1/run_service.proto');
  writeFileSync(file, readFileSync(file, 'utf8').replace('goal_json =', 'goal ='));
  expect((await checkAgainstRelease(copy)).stdout).toContain('goal_json');
});
