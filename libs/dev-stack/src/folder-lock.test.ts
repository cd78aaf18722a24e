import { mkdirSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DataFolder } from '@interlock/dev-identity';
import { expect, onTestFinished, test } from 'vitest';
import { lockFolder } from './folder-lock';

test('a lock and a status left by a machine that crashed do not keep the next stack out', async () => {
  const folder = new DataFolder(mkdtempSync(join(tmpdir(), 'interlock-test-')));
  onTestFinished(() => rmSync(folder.path, { recursive: true }));
  // After a reboot, the old process id may well be in use again.
  folder.writeStatus({
    url: 'http://127.0.0.1:7400',
    grpc: '',
    pids: { dev: process.ppid, runtime: [] },
  });
  mkdirSync(folder.file('dev.lock'));
  utimesSync(folder.file('dev.lock'), 0, 0);

  const unlock = await lockFolder(folder);

  expect(folder.readStatus()).toBeUndefined();
  await unlock();
});
