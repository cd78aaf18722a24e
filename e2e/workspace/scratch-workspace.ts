import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa, execaSync } from 'execa';
import { afterAll, onTestFinished } from 'vitest';

type Env = Record<string, string>;

/** Without the variables of an Nx or a Vitest that runs this test. */
const OUTER_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(NX_|VITEST|FORCE_COLOR|NODE_ENV)/.test(name)),
);

/** A copy of the checkout with no .git, nothing built and an empty cache. It shares node_modules. */
export function scratchWorkspace() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'interlock-workspace-')));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  const listed = execaSync('git', ['ls-files', '--cached', '--others', '--exclude-standard'], {
    lines: true,
  });
  for (const file of listed.stdout.filter(existsSync)) cpSync(file, join(root, file));
  symlinkSync(resolve('node_modules'), join(root, 'node_modules'));

  const read = (file: string) => readFileSync(join(root, file), 'utf8');

  const run = (program: string, args: string[], env: Env = {}) =>
    execa(join(root, 'node_modules/.bin', program), args, {
      cwd: root,
      env: { ...OUTER_ENV, NO_COLOR: '1', ...env },
      extendEnv: false,
      reject: false,
      all: true,
    });

  /** Adds text to a file, or creates it, until the test ends. */
  function append(file: string, text: string) {
    const path = join(root, file);
    const before = existsSync(path) ? read(file) : undefined;
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, text);
    onTestFinished(() => (before === undefined ? rmSync(path) : writeFileSync(path, before)));
  }

  /** Runs tasks, and says which were not taken from the cache and which failed. */
  async function nx(command: string, env?: Env) {
    rmSync(join(root, '.nx/cache/run.json'), { force: true });
    const { all: output, exitCode } = await run(
      'nx',
      [...command.split(' '), '--outputStyle=static'],
      env,
    );
    if (!existsSync(join(root, '.nx/cache/run.json'))) throw new Error(output);
    const { tasks } = JSON.parse(read('.nx/cache/run.json'));
    const idsOf = (wanted): string[] =>
      tasks
        .filter(wanted)
        .map(({ taskId }) => taskId)
        .sort();
    return {
      output,
      exitCode,
      executed: idsOf(({ cacheStatus }) => cacheStatus === 'cache-miss'),
      failed: idsOf(({ status }) => status !== 0),
    };
  }

  /** The answer to an `nx show` command. */
  async function show(command: string) {
    const { stdout, all, failed } = await run('nx', ['show', ...command.split(' '), '--json']);
    if (failed) throw new Error(all);
    return JSON.parse(stdout);
  }

  return { root, read, run, append, nx, show };
}
