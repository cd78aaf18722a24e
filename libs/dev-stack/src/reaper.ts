import { type ChildProcess, spawn } from 'node:child_process';

type Leftover =
  { readonly pid: number; readonly signal: NodeJS.Signals } | { readonly path: string };

// Its input ends when this process does, however that happens.
const PROGRAM = `
let leftovers = [];
require('node:readline')
  .createInterface({ input: process.stdin })
  .on('line', (line) => { leftovers = JSON.parse(line); })
  .on('close', () => {
    for (const { pid, signal, path } of leftovers.reverse()) {
      try {
        if (path) require('node:fs').rmSync(path, { recursive: true, force: true });
        else for (const each of [signal, 'SIGCONT']) process.kill(pid, each);
      } catch {}
    }
  });`;

const leftovers = new Set<Leftover>();
let reaper: ChildProcess | undefined;

function startReaper(): ChildProcess {
  const child = spawn(process.execPath, ['--input-type=commonjs', '--eval', PROGRAM], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    windowsHide: true,
    env: {},
  });
  // If the reaper fails, the stack keeps running.
  child.stdin.on('error', () => undefined);
  child.unref();
  return child;
}

function inform(): void {
  reaper ??= startReaper();
  reaper.stdin?.write(`${JSON.stringify([...leftovers])}\n`);
  if (leftovers.size > 0) return;
  reaper.stdin?.end();
  reaper = undefined;
}

/**
 * Has a small outside process end a child or remove a path if this process dies first, even by
 * `kill -9`. Returns a function that cancels this.
 */
export function reapOnDeath(leftover: Leftover): () => void {
  leftovers.add(leftover);
  inform();
  return () => {
    if (leftovers.delete(leftover)) inform();
  };
}
