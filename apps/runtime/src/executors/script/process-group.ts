import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { OrphanKiller } from './orphan-killer';

const GRACE_MS = 2000;

/** A program and everything that it starts. Nothing in the group outlives the program. */
export class ProcessGroup {
  readonly leader: ChildProcessWithoutNullStreams;
  /** Rejects when the program could not be started. */
  readonly ended: Promise<{ code: number | null; signal: string | null }>;
  private timer?: NodeJS.Timeout;
  private exited = false;

  constructor(
    [program = '', ...args]: readonly string[],
    options: { cwd: string; env: NodeJS.ProcessEnv },
    orphanKiller: OrphanKiller,
  ) {
    orphanKiller.prepare();
    this.leader = spawn(program, args, { ...options, detached: true });
    const { pid } = this.leader;
    if (pid !== undefined) orphanKiller.watch(pid);

    this.leader.once('exit', () => {
      this.signal('SIGKILL');
      this.exited = true;
      if (pid !== undefined) orphanKiller.forget(pid);
      clearTimeout(this.timer);
      // A daemon that has left the group may hold the pipes open for ever.
      this.timer = setTimeout(() => this.closePipes(), GRACE_MS);
    });
    this.ended = once(this.leader, 'close')
      .then(([code, signal]) => ({ code: code as number | null, signal: signal as string | null }))
      .finally(() => clearTimeout(this.timer));
  }

  /** Sends SIGTERM before SIGKILL, so that a script can clean up. */
  stop(): void {
    if (this.timer) return;
    this.signal('SIGTERM');
    this.timer = setTimeout(() => this.signal('SIGKILL'), GRACE_MS);
  }

  private closePipes(): void {
    this.leader.stdout.destroy();
    this.leader.stderr.destroy();
  }

  private signal(name: NodeJS.Signals): void {
    if (this.leader.pid === undefined || this.exited) return;
    try {
      process.kill(-this.leader.pid, name);
    } catch {
      // The group is already empty.
    }
  }
}
