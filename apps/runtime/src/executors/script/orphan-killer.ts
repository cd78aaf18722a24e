import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Writable } from 'node:stream';

/** Reads `+id` and `-id` lines. Its input ends when the runtime does, however that came about. */
const PROGRAM = `
const groups = new Set();
require('node:readline')
  .createInterface({ input: process.stdin })
  .on('line', (line) => groups[line[0] === '+' ? 'add' : 'delete'](Number(line.slice(1))))
  .on('close', () => {
    for (const id of groups) try { process.kill(-id, 'SIGKILL'); } catch {}
  });
`;

/**
 * Kills the scripts of a runtime that was itself killed. Otherwise a script could still be running
 * while another replica, or an operator, ran it again. It is one small process, started with the
 * first script.
 */
export class OrphanKiller {
  private readonly groups = new Set<number>();
  private process?: ChildProcessByStdio<Writable, null, null>;

  /** Call before starting a script, so that nothing slow stands between its start and `watch`. */
  prepare(): void {
    if (this.process) return;
    const child = spawn(process.execPath, ['--input-type=commonjs', '--eval', PROGRAM], {
      detached: true,
      env: {},
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const forget = (): void => {
      if (this.process === child) this.process = undefined;
    };
    child.on('error', forget).on('exit', forget).unref();
    (child.stdin as Socket).on('error', forget).unref();
    this.process = child;
    for (const group of this.groups) child.stdin.write(`+${group}\n`);
  }

  watch(group: number): void {
    this.groups.add(group);
    this.process?.stdin.write(`+${group}\n`);
  }

  forget(group: number): void {
    this.groups.delete(group);
    this.process?.stdin.write(`-${group}\n`);
  }

  /** Ends whatever is still running. */
  async close(): Promise<void> {
    const child = this.process;
    if (!child) return;
    this.process = undefined;
    child.ref();
    child.stdin.end();
    await once(child, 'exit');
  }
}
