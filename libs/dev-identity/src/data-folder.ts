import { generateKeyPairSync, type KeyObject, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** The content of `dev.json`. A service that is down has no process id. */
export interface StackStatus {
  readonly url: string;
  readonly grpc: string;
  readonly pids: {
    readonly dev: number;
    readonly postgres?: number;
    readonly front_door?: number;
    readonly catalogue?: number;
    readonly hydrator?: number;
    readonly runtime: readonly number[];
  };
}

export interface StackKeys {
  /** PEM. It signs tokens. */
  readonly tokenKey: string;
  /** PEM. It signs exported histories. */
  readonly auditKey: string;
  readonly internalSecret: string;
  readonly signInSecret: string;
}

const pemOf = ({ privateKey }: { privateKey: KeyObject }): string =>
  privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();

/** Where a dev stack keeps its database, its keys and its status. */
export class DataFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = resolve(path);
  }

  file(name: string): string {
    return join(this.path, name);
  }

  create(): void {
    // The folder may be one that the user keeps other things in, so only a new one is hidden from git.
    if (mkdirSync(this.path, { recursive: true, mode: 0o700 }) === undefined) return;
    writeFileAtomic.sync(this.file('.gitignore'), '*\n');
  }

  readKeys(): StackKeys | undefined {
    return this.#read('keys.json');
  }

  /** Only the holder of the folder's lock may call this. */
  ensureKeys(): StackKeys {
    const kept = this.readKeys();
    if (kept) return kept;
    const keys: StackKeys = {
      tokenKey: pemOf(generateKeyPairSync('ec', { namedCurve: 'P-256' })),
      auditKey: pemOf(generateKeyPairSync('ed25519')),
      internalSecret: randomBytes(32).toString('base64url'),
      signInSecret: randomBytes(18).toString('base64url'),
    };
    writeFileAtomic.sync(this.file('keys.json'), JSON.stringify(keys), { mode: 0o600 });
    return keys;
  }

  readStatus(): StackStatus | undefined {
    return this.#read('dev.json');
  }

  writeStatus(status: StackStatus): void {
    const text = `${JSON.stringify(status, null, 2)}\n`;
    writeFileAtomic.sync(this.file('dev.json'), text, { fsync: false });
  }

  removeStatus(): void {
    rmSync(this.file('dev.json'), { force: true });
  }

  #read<T>(name: string): T | undefined {
    const path = this.file(name);
    return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as T) : undefined;
  }
}
