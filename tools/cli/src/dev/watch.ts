import { once } from 'node:events';
import { basename, resolve } from 'node:path';
import { type FSWatcher, watch } from 'chokidar';
import { err, yellow } from '../terminal/print';

/** An editor saves in several writes, and a checkout changes several files. */
const SETTLE_MS = 80;

/** Calls `onChange` soon after YAML or JSON files under `folder` change. */
export async function watchProject(
  folder: string,
  dataDir: string,
  onChange: () => void,
): Promise<FSWatcher> {
  const root = resolve(folder);
  const isSkipped = (name: string): boolean => name.startsWith('.') || name === 'node_modules';
  let settling: NodeJS.Timeout | undefined;
  const watcher = watch(root, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored: (path, stats) =>
      path !== root &&
      (resolve(path) === dataDir ||
        isSkipped(basename(path)) ||
        (stats?.isFile() === true && !/\.(ya?ml|json)$/i.test(path))),
  })
    .on('all', () => {
      clearTimeout(settling);
      settling = setTimeout(onChange, SETTLE_MS).unref();
    })
    .on('error', (error) => err.line(yellow('Some edits may go unnoticed:'), String(error)));
  await once(watcher, 'ready').catch(() => undefined);
  return watcher;
}
