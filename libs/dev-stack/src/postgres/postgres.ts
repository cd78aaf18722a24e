import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import pg from 'pg';
import { reservePorts } from '../ports';
import { Supervised } from '../supervised';
import { Cluster } from './cluster';

const ORPHAN_PATIENCE_MS = 15_000;

export interface PostgresOptions {
  /** Server parameters, such as `{ shared_buffers: '1GB' }`. */
  readonly parameters?: Readonly<Record<string, string>>;
  readonly restartOnExit?: boolean;
}

async function admits(url: string): Promise<boolean> {
  const client = new pg.Client({
    connectionString: url,
    ssl: false,
    connectionTimeoutMillis: 5_000,
  });
  client.on('error', () => undefined);
  try {
    await client.connect();
    return true;
  } catch {
    return false;
  } finally {
    await client.end();
  }
}

/**
 * The process id in a leftover lock file may be another program's by now, so only a server that
 * knows our password is told to stop.
 */
async function stopOrphan(cluster: Cluster): Promise<void> {
  if (!existsSync(cluster.lockFile)) return;
  const [pid, , , port] = readFileSync(cluster.lockFile, 'utf8').split('\n').map(Number);
  if (!pid || !port || !(await admits(cluster.urlAt(port)))) return;
  process.kill(pid, 'SIGINT');
  const deadline = Date.now() + ORPHAN_PATIENCE_MS;
  while (existsSync(cluster.lockFile) && Date.now() < deadline) await sleep(20);
}

function childrenOf(pid: number): number[] {
  const { status, stdout } = spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' });
  return status === 0 ? stdout.trim().split('\n').map(Number) : [];
}

/** A Postgres server of our own, on loopback, behind a password kept in its folder. */
export class Postgres extends Supervised {
  readonly url: string;

  constructor(
    private readonly cluster: Cluster,
    port: number,
    options: PostgresOptions,
    private readonly releasePort: () => void,
  ) {
    const url = cluster.urlAt(port);
    super({
      name: 'postgres',
      launch() {
        // Postgres still refuses to start while any process holds the cluster's shared memory.
        rmSync(cluster.lockFile, { force: true });
        return cluster.serve(port, { max_connections: '200', ...options.parameters });
      },
      isReady: () => admits(url),
      signals: { stop: 'SIGINT', orphaned: 'SIGQUIT' },
      restartOnExit: options.restartOnExit ?? false,
      workersOf: childrenOf,
    });
    this.url = url;
  }

  /** Tries a few times, because the workers of a killed server take a moment to notice. */
  override start(): Promise<void> {
    return pRetry(() => super.start(), {
      retries: 6,
      minTimeout: 100,
      shouldRetry: ({ error }) => error.message.includes('shared memory block'),
    });
  }

  /** Stops it permanently. */
  async close(): Promise<void> {
    await this.stop();
    await this.cluster.binaries.release();
    this.releasePort();
  }
}

/** Starts the cluster in `folder`, which no other live process may be using, making it if need be. */
export async function startPostgres(
  folder: string,
  options: PostgresOptions = {},
): Promise<Postgres> {
  const cluster = await Cluster.open(resolve(folder));
  await stopOrphan(cluster);
  const ports = await reservePorts();
  const postgres = new Postgres(cluster, await ports.take(), options, () => ports.release());
  try {
    await postgres.start();
  } catch (error) {
    await postgres.close();
    throw error;
  }
  return postgres;
}
