import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_LIMITS } from '@interlock/definitions';
import { loadSettings } from '@interlock/settings';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../harness';

test('a settings file with no limits has those that check assumes where there is no file', () => {
  const folder = writeFiles({ 'interlock.yaml': '' });
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { limits } = loadSettings(join(folder, 'interlock.yaml'), ['limits'], {});
  expect(limits).toMatchObject(DEFAULT_LIMITS);
});
