import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, statSync } from 'node:fs';
import { chown, mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { LOOPBACK } from '../ports';
import { StackError } from '../stack-error';
import { type Account, postgresAccount } from './account';
import { type Binaries, findBinaries } from './binaries';

const USER = 'interlock';

/** A private cluster's files, and the binaries and account that may open them. */
export class Cluster {
  private constructor(
    private readonly folder: string,
    private readonly account: Account | undefined,
    readonly binaries: Binaries,
  ) {}

  static async open(folder: string): Promise<Cluster> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const versionFile = join(folder, 'cluster', 'PG_VERSION');
    const major = existsSync(versionFile) ? Number(readFileSync(versionFile, 'utf8')) : undefined;
    const account = postgresAccount();
    const cluster = new Cluster(folder, account, await findBinaries(account, major));
    if (major === undefined) await cluster.#create();
    else await cluster.#handOver();
    return cluster;
  }

  get lockFile(): string {
    return join(this.folder, 'cluster', 'postmaster.pid');
  }

  urlAt(port: number): string {
    const password = readFileSync(join(this.folder, 'password'), 'utf8');
    return `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres`;
  }

  serve(port: number, parameters: Readonly<Record<string, string>>): ChildProcess {
    const all = { port, listen_addresses: LOOPBACK, unix_socket_directories: '', ...parameters };
    const flags = Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
    return this.#spawn('postgres', (folder) => ['-D', join(folder, 'cluster'), ...flags]);
  }

  /** Builds it under another name, so that an interrupted start leaves no half-made cluster. */
  async #create(): Promise<void> {
    const draft = join(this.folder, 'draft');
    await rm(draft, { recursive: true, force: true });
    await writeFile(join(this.folder, 'password'), randomBytes(24).toString('hex'), {
      mode: 0o600,
    });
    await this.#handOver();
    const initdb = this.#spawn('initdb', (folder) => [
      ...['--pgdata', join(folder, 'draft'), '--pwfile', join(folder, 'password')],
      ...['--username', USER, '--auth', 'scram-sha-256', '--encoding', 'UTF8', '--locale', 'C'],
      '--no-sync',
    ]);
    initdb.stdout?.resume();
    const [complaint] = await Promise.all([
      initdb.stderr && text(initdb.stderr),
      once(initdb, 'close'),
    ]);
    if (initdb.exitCode !== 0) throw new StackError('START_FAILED', `initdb failed: ${complaint}`);
    await rename(draft, join(this.folder, 'cluster'));
  }

  /** Postgres opens only files that its own account owns, and a copied folder may have another owner. */
  async #handOver(): Promise<void> {
    if (!this.account || statSync(join(this.folder, 'password')).uid === this.account.uid) return;
    for (const name of ['.', ...(await readdir(this.folder, { recursive: true }))]) {
      await chown(join(this.folder, name), this.account.uid, this.account.gid);
    }
  }

  /**
   * The other account may be unable to enter the folders above ours, such as `/root`. So it inherits our
   * folder already open, and names it by that descriptor. No other folder's mode has to change.
   */
  #spawn(program: string, argumentsFor: (folder: string) => string[]): ChildProcess {
    const inherits = this.account !== undefined && process.platform === 'linux';
    const descriptors = inherits ? [openSync(this.folder, 'r')] : [];
    const child = spawn(
      join(this.binaries.folder, program),
      argumentsFor(inherits ? '/proc/self/fd/3' : this.folder),
      {
        ...this.account,
        cwd: '/',
        env: { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' },
        stdio: ['ignore', 'pipe', 'pipe', ...descriptors],
        detached: true,
        windowsHide: true,
      },
    );
    for (const descriptor of descriptors) closeSync(descriptor);
    return child;
  }
}
