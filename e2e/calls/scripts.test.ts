import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Api, type Stack, startStack, until } from '../harness';
import { asYaml, OPERATOR, TELLER } from './routes';

/** Leaves a line for each start, with the id of a process that it started in turn. */
const HANG = ['sh', '-c', 'sleep 600 & echo $! >> "$INTERLOCK_RUN_ID"; wait'];

const SCRIPTS = {
  echo: { command: ['cat'], effect: 'read' },
  environment: { command: ['env'], effect: 'read' },
  failing: { command: ['sh', '-c', 'echo 2 tests failed >&2; exit 1'] },
  missing: { command: ['no-such-program'] },
  endless: { command: ['yes'], effect: 'read' },
  hasty_read: { command: HANG, timeout: '1s', effect: 'read' },
  hasty_write: { command: HANG, timeout: '1s' },
  long_read: { command: HANG, effect: 'read' },
  long_write: { command: HANG },
};

const machine = (id: string) => {
  const executor = { kind: 'script', subject: id };
  const run = { target: 'done', actor: 'deterministic', executor, input: { step: '"one"' } };
  return [
    { route: id, workflow_id: id },
    { workflow: id, states: { work: { transitions: { run } }, done: { terminal: true } } },
  ];
};

let stack: Stack;
let teller: Api;

beforeAll(async () => {
  const definitions = asYaml(Object.keys(SCRIPTS).flatMap(machine));
  stack = await startStack({ settings: { scripts: SCRIPTS }, definitions });
  teller = stack.as(TELLER);
});

afterAll(() => stack?.stop());

function startsOf(runId: string): string[] {
  const file = join(stack.dir, runId);
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
}

const isRunning = (pid: string) =>
  new RegExp(`^\\s*${pid}\\s+[^Z\\s]`, 'm').test(
    execFileSync('ps', ['-A', '-o', 'pid=,stat='], { encoding: 'utf8' }),
  );

const untilEnded = (runId: string) =>
  until(() => !startsOf(runId).some(isRunning), 'the processes of the script to end');

async function begin(route: string): Promise<string> {
  const { run_id } = (await teller.start(route, {}, { wait: 0 })).json;
  await until(() => startsOf(run_id).some(isRunning), 'the script to start');
  return run_id;
}

test('a script reads the goal and its input, and what it prints as JSON is its json', async () => {
  const { text } = await teller.post('/v1/runs', '{"route_id":"echo","goal":{"n":10.10}}');
  expect(text).toContain('"json":{"n":10.10,"step":"one"}');
});

test("a script gets its run and key, and none of the service's secrets", async () => {
  const { run_id, outputs } = (await teller.start('environment')).json;
  const names = outputs.run.stdout.match(/^\w+/gm);

  expect(outputs.run.stdout).toContain(`INTERLOCK_RUN_ID=${run_id}\n`);
  expect(names.filter((name: string) => !/^(PATH|HOME|TMPDIR|LANG|TZ)$/.test(name))).toEqual([
    'INTERLOCK_RUN_ID',
    'IDEMPOTENCY_KEY',
  ]);
});

test.each([
  ['failing', { code: 'SCRIPT_FAILED', detail: { exit_code: 1, stderr: '2 tests failed\n' } }],
  ['missing', { code: 'SCRIPT_NOT_STARTED' }],
  ['endless', { code: 'SCRIPT_OUTPUT_TOO_LARGE' }],
  ['hasty_read', { code: 'TIMEOUT' }],
])('the %s script hands its failure to the agent', async (route, failure) => {
  const { run_id, decision } = (await teller.start(route)).json;
  expect(decision).toMatchObject({ reason: 'step_failed', failure });
  expect(decision.moves.map(({ move }: any) => move)).toEqual(['retry', 'escalate']);
  await untilEnded(run_id);
});

test('a script that writes and times out is an unknown outcome, which the agent cannot retry', async () => {
  const { run_id, decision } = (await teller.start('hasty_write')).json;
  expect(decision).toMatchObject({ reason: 'outcome_unknown', moves: [] });
  await untilEnded(run_id);
});

test('a cancel ends the process group of a script that reads', async () => {
  const runId = await begin('long_read');
  expect((await teller.post(`/v1/runs/${runId}/cancel`)).json.status).toBe('cancelled');
  await untilEnded(runId);
});

test('a cancel ends a script that writes too, and waits for its outcome to be settled', async () => {
  const runId = await begin('long_write');
  const run = await teller.post(`/v1/runs/${runId}/cancel`);

  expect(run.json.decision.reason).toBe('outcome_unknown');
  await untilEnded(runId);
  expect((await stack.as(OPERATOR).move(run, 'confirm_done')).json.status).toBe('cancelled');
});

test('a killed runtime leaves no script running, and its successor does not run a write again', async () => {
  const runId = await begin('long_write');
  await stack.runtimes[0].kill();
  await untilEnded(runId);

  await stack.runtimes[0].start();
  expect((await teller.waitFor(runId)).decision.reason).toBe('outcome_unknown');
  expect(startsOf(runId)).toHaveLength(1);
});
