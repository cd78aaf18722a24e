import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  type DefinitionFile,
  type DevStackOptions,
  type Identity,
  type Postgres,
  startDevStack,
} from '@interlock/dev-stack';
import pg from 'pg';
import { stringify } from 'yaml';
import { Api } from './api';
import { CLEAN_ENV, type CliOptions, runCli } from './cli';
import { type Files, writeFiles } from './files';
import { TestClock } from './test-clock';

/** One file's text, texts by file name, or files as the API takes them. */
export type Definitions = string | Record<string, string> | DefinitionFile[];

export interface StackOptions extends Partial<DevStackOptions> {
  /** The content of `interlock.yaml`. Give `settingsFile` instead to use one where it lies. */
  settings?: object | string;
  definitions?: Definitions;
  /** Written beside the settings, where scripts run. */
  files?: Files;
  /** The runtimes use `stack.clock`, which a test can move forward, instead of the system's. */
  testClock?: boolean;
}

export type Stack = Awaited<ReturnType<typeof startStack>>;

function filesOf(definitions: Definitions): DefinitionFile[] {
  if (typeof definitions === 'string') return [{ path: 'definitions.yaml', text: definitions }];
  if (Array.isArray(definitions)) return definitions;
  return Object.entries(definitions).map(([path, text]) => ({ path, text }));
}

async function query(url: string, sql: string, values?: unknown[]): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/**
 * Starts the built services and a Postgres of their own in a temporary folder. A process that dies
 * stays down, unless `restartOnExit` is set. `INTERLOCK_TEST_LOGS=1` prints what they all log.
 */
export async function startStack({
  settings = {},
  definitions,
  files,
  testClock,
  ...options
}: StackOptions = {}) {
  const settingsText = typeof settings === 'string' ? settings : stringify(settings);
  const dir = writeFiles({ ...files, 'interlock.yaml': settingsText });
  const removeFolder = () => rm(dir, { recursive: true, force: true });
  const lines: { name: string; line: string }[] = [];
  const clock = testClock ? new TestClock(dir, (sql) => query(dev.databaseUrl, sql)) : undefined;
  const { env, serviceEnv } = options;
  const runtimeEnv = { ...serviceEnv?.runtime };
  if (clock) {
    const { NODE_OPTIONS = '' } = { ...process.env, ...env, ...runtimeEnv };
    runtimeEnv.NODE_OPTIONS = `${NODE_OPTIONS} ${clock.nodeOption}`;
  }
  const dev = await startDevStack({
    dataDir: join(dir, '.interlock'),
    settingsFile: join(dir, 'interlock.yaml'),
    restartOnExit: false,
    ownAuth: /^auth:/m.test(settingsText),
    onOutput(name, line) {
      lines.push({ name, line });
      if (process.env.INTERLOCK_TEST_LOGS) console.log(name, line);
    },
    ...options,
    serviceEnv: { ...serviceEnv, runtime: runtimeEnv },
  }).catch(async (error) => {
    await removeFolder();
    throw error;
  });

  const stack = {
    ...dev,
    dir,
    /** Only with the option `testClock`. */
    clock: clock as TestClock,
    keys: dev.keys,
    postgres: dev.postgres as Postgres,
    token: dev.token.bind(dev),
    addRuntime: dev.addRuntime.bind(dev),
    restart: dev.restart.bind(dev),
    restartServices: dev.restartServices.bind(dev),
    apply: (more: Definitions) => dev.apply(filesOf(more)),
    /** The API as that identity, as the holder of that token, or as nobody. */
    as: (caller?: Identity | string) =>
      new Api(dev.url, typeof caller === 'object' ? dev.token(caller) : caller),
    /** Runs the command line in `dir`, where it finds this stack by itself. */
    cli: (args: string[], more: CliOptions = {}) =>
      runCli(args, {
        cwd: dir,
        ...more,
        env: { ...CLEAN_ENV, INTERLOCK_DATA: dev.dataDir, ...more.env },
      }),
    query: (sql: string, values?: unknown[]) => query(dev.databaseUrl, sql, values),
    /** All output so far, or that of the processes whose name starts so. */
    logs: (name = '') =>
      lines.flatMap((entry) => (entry.name.startsWith(name) ? [entry.line] : [])).join('\n'),
    /** Kills the services, so that a call left hanging by a test cannot hold up their drain. */
    async stop() {
      const services = [dev.frontDoor, ...dev.runtimes, dev.hydrator, dev.catalogue];
      await Promise.all(services.map((service) => service.kill()));
      await dev.stop();
      await removeFolder();
    },
  };
  if (definitions) {
    await stack.apply(definitions).catch(async (error) => {
      await stack.stop();
      throw new Error(`${error.message}\n${stack.logs()}`, { cause: error });
    });
  }
  return stack;
}
