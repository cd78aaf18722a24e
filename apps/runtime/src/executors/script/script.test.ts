import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { executorsFor } from '../testing/attempts';

function run(command: string[], { body = '{}', signal, limits, ...script }: any = {}) {
  const { attempt } = executorsFor({ scripts: { job: { command, ...script } }, limits });
  return attempt({ kind: 'script', script: 'job', body }, signal && { signal });
}

const shell = (source: string) => ['sh', '-c', source];
const patiently = { timeout: 30_000 };

const expectEnded = (pid: string) =>
  vi.waitFor(() => {
    const processes = execFileSync('ps', ['-A', '-o', 'pid=,stat='], { encoding: 'utf8' });
    expect(processes).not.toMatch(new RegExp(`^\\s*${Number(pid)}\\s+[^Z\\s]`, 'm'));
  }, patiently);

test('a script gets its input, its arguments as they are, and none of our variables', async () => {
  vi.stubEnv('DATABASE_URL', 'secret');
  onTestFinished(() => void vi.unstubAllEnvs());

  expect((await run(['cat'], { body: '{"n":10.10}' })).stdout).toBe('{"n":10.10}');
  expect((await run(['echo', '$HOME; *'])).stdout).toBe('$HOME; *\n');
  const { stdout } = await run(['env'], { env: { STAGE: 'test' } });
  expect(
    stdout.split('\n').filter((line) => !/^(PATH|HOME|TMPDIR|LANG|TZ)=|^$/.test(line)),
  ).toEqual(['STAGE=test', 'INTERLOCK_RUN_ID=run-1', 'IDEMPOTENCY_KEY=key-1']);
});

test('an exit code comes with both streams, even if the input was never read', async () => {
  const outcome = await run(shell('echo out; echo err >&2; exit 3'), { body: 'x'.repeat(1e6) });
  expect(outcome).toEqual({ kind: 'exited', exitCode: 3, stdout: 'out\n', stderr: 'err\n' });
});

test.each([
  [['no-such-program'], {}],
  [['true'], { cwd: '/no/such/folder' }],
  [[import.meta.filename], {}],
])('%j with %j never ran', async (command, settings) => {
  expect(await run(command, settings)).toMatchObject({
    how: 'refused',
    code: 'SCRIPT_NOT_STARTED',
  });
});

test('long output keeps its end and says what is missing', async () => {
  const { stdout } = await run(['seq', '100000'], { limits: { script_output_size: '13B' } });
  expect(stdout).toBe('[588882 bytes omitted]\n99999\n100000\n');
});

test('a script that prints without end is ended', async () => {
  expect(await run(['yes'])).toMatchObject({ how: 'unusable', code: 'SCRIPT_OUTPUT_TOO_LARGE' });
});

test('a script that is killed from outside may have done its work', async () => {
  expect(await run(shell('kill -9 $$'))).toMatchObject({
    how: 'interrupted',
    code: 'SCRIPT_KILLED',
  });
});

test('a timeout may have come after the work', async () => {
  const outcome = await run(['sleep', '600'], { timeout: '50ms' });
  expect(outcome).toMatchObject({ how: 'interrupted', code: 'TIMEOUT' });
});

test('an abort ends the whole process group, even one that ignores SIGTERM', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'interlock-script-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const controller = new AbortController();
  const source = 'trap "" TERM; sleep 600 & echo $! > new; mv new pid; wait';
  const outcome = run(shell(source), { cwd, signal: controller.signal });
  const pid = await vi.waitFor(() => readFileSync(join(cwd, 'pid'), 'utf8'), patiently);

  controller.abort();
  expect(await outcome).toMatchObject({ how: 'interrupted', code: 'ABORTED' });
  await expectEnded(pid);
});

test('nothing that a script started outlives it', async () => {
  const outcome = await run(shell('sleep 600 & echo $!'));
  expect(outcome.exitCode).toBe(0);
  await expectEnded(outcome.stdout);
});
