import type { ChildProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { reapOnDeath } from './reaper';
import { StackError } from './stack-error';

const START_TIMEOUT_MS = 90_000;
const STOP_TIMEOUT_MS = 45_000;
const POLL_MS = 25;
/** `EX_CONFIG`: a setting is wrong, so starting again cannot help. */
const BAD_SETTING = 78;
const RESTART_PAUSE_MS = { first: 100, longest: 5_000 };
const KEPT_LINES = 20;

export interface Program {
  readonly name: string;
  /** Starts it detached, so that a terminal's Ctrl-C reaches only the stack, which stops it in turn. */
  launch(): ChildProcess;
  isReady(): Promise<boolean>;
  readonly signals: { readonly stop: NodeJS.Signals; readonly orphaned: NodeJS.Signals };
  readonly restartOnExit: boolean;
  /** Its own children, which a kill or a freeze must reach too. */
  workersOf?(pid: number): number[];
}

interface RunningProcess {
  readonly child: ChildProcess;
  readonly ended: Promise<void>;
}

interface Events {
  output: [line: string];
  /** Its `pid` has changed. */
  change: [];
  /** It ended without being asked to. */
  died: [how: string];
}

/** One process of the stack. After `stop` or `kill` it stays down until `start`. */
export class Supervised extends EventEmitter<Events> {
  #life: RunningProcess | undefined;
  #wanted = false;
  #lastLines: string[] = [];
  #restart: NodeJS.Timeout | undefined;
  #restartPause = RESTART_PAUSE_MS.first;

  constructor(private readonly program: Program) {
    super();
  }

  get name(): string {
    return this.program.name;
  }

  get pid(): number | undefined {
    return this.#life?.child.pid;
  }

  /** Resolves once it is ready for calls. */
  async start(): Promise<void> {
    this.#wanted = true;
    clearTimeout(this.#restart);
    const life = (this.#life ??= this.#launch());
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await this.program.isReady())) {
      if (this.#life !== life) throw this.#startFailure('ended');
      if (Date.now() > deadline) throw this.#startFailure('did not become ready');
      await sleep(POLL_MS);
    }
    this.#restartPause = RESTART_PAUSE_MS.first;
  }

  /** Lets it drain, and kills it only if that takes too long. */
  async stop(): Promise<void> {
    const ended = this.#letEnd();
    this.#life?.child.kill(this.program.signals.stop);
    this.thaw();
    const impatience = setTimeout(() => this.#signalAll('SIGKILL'), STOP_TIMEOUT_MS);
    await ended;
    clearTimeout(impatience);
  }

  async kill(): Promise<void> {
    const ended = this.#letEnd();
    this.#signalAll('SIGKILL');
    await ended;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  freeze(): void {
    this.#signalAll('SIGSTOP');
  }

  thaw(): void {
    this.#signalAll('SIGCONT');
  }

  #letEnd(): Promise<void> | undefined {
    this.#wanted = false;
    clearTimeout(this.#restart);
    return this.#life?.ended;
  }

  #signalAll(signal: NodeJS.Signals): void {
    if (this.pid === undefined) return;
    for (const pid of [this.pid, ...(this.program.workersOf?.(this.pid) ?? [])]) {
      try {
        process.kill(pid, signal);
      } catch {
        // It ended in the meantime.
      }
    }
  }

  #launch(): RunningProcess {
    const child = this.program.launch();
    const spare =
      child.pid && reapOnDeath({ pid: child.pid, signal: this.program.signals.orphaned });
    this.#lastLines = [];
    child.on('error', (error) => this.#record(error.message));
    for (const input of [child.stdout, child.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.#record(line));
    }
    const ended = new Promise<void>((resolve) => {
      child.once('close', (code, signal) => {
        if (spare) spare();
        this.#onEnd(code, signal);
        resolve();
      });
    });
    queueMicrotask(() => this.emit('change'));
    return { child, ended };
  }

  #record(line: string): void {
    if (this.#lastLines.push(line) > KEPT_LINES) this.#lastLines.shift();
    this.emit('output', line);
  }

  #onEnd(code: number | null, signal: string | null): void {
    this.#life = undefined;
    this.emit('change');
    if (!this.#wanted) return;
    this.emit('died', signal ?? `exit code ${code}`);
    if (!this.program.restartOnExit || code === BAD_SETTING) return;
    // A restart that fails ends up here again, with a longer pause.
    this.#restart = setTimeout(() => void this.start().catch(() => undefined), this.#restartPause);
    this.#restartPause = Math.min(this.#restartPause * 2, RESTART_PAUSE_MS.longest);
  }

  #startFailure(what: string): StackError {
    const lines = [`${this.name} ${what} while starting. Its last output:`, ...this.#lastLines];
    return new StackError('START_FAILED', lines.join('\n  '));
  }
}
