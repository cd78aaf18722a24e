import type { DataFolder } from '@interlock/dev-identity';
import { lock } from 'proper-lockfile';
import { reapOnDeath } from './reaper';
import { StackError } from './stack-error';

const STALE_MS = 5_000;
const RETRY_MS = 200;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Keeps a second stack out of the folder. A lock that its holder no longer refreshes goes stale, so
 * a crash of the whole machine needs no cleaning up. Returns a function that unlocks it.
 */
export async function lockFolder(folder: DataFolder): Promise<() => Promise<void>> {
  const holder = folder.readStatus();
  const isHeld = holder && holder.pids.dev !== process.pid && isAlive(holder.pids.dev);
  const patience = isHeld ? 2 : STALE_MS / RETRY_MS + 10;
  const lockfilePath = folder.file('dev.lock');
  const release = await lock(folder.path, {
    lockfilePath,
    stale: STALE_MS,
    retries: { retries: patience, factor: 1, minTimeout: RETRY_MS },
    // The default is to throw, which would end a stack whose folder was merely touched.
    onCompromised: () => undefined,
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ELOCKED') throw error;
    const status = folder.readStatus();
    const which = status ? ` (process ${status.pids.dev}, at ${status.url})` : '';
    throw new StackError(
      'DATA_FOLDER_IN_USE',
      `another dev stack${which} is using ${folder.path}; stop it, or choose another folder with --data`,
    );
  });
  folder.removeStatus();
  const spares = [
    reapOnDeath({ path: lockfilePath }),
    reapOnDeath({ path: folder.file('dev.json') }),
  ];
  return async () => {
    folder.removeStatus();
    await release().catch(() => undefined);
    for (const spare of spares) spare();
  };
}
