import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, expect, test } from 'vitest';
import { sampleGoal, useExampleStack } from './example-stack';
import { transcript } from './transcript';

const shared = useExampleStack();

const agent = () => shared.stack.as({ sub: 'release-agent' });
const start = async (route = 'deploy_pipeline') =>
  (await agent().start(route, sampleGoal('deploy_pipeline'))).json;
const move = async (run, name) => (await agent().move(run, name)).json;
const bug = (change) => execa(process.execPath, [join(shared.app, 'scripts/bug.mjs'), change]);
const ran = (transition, ok = true) => ({ transition, actor: 'deterministic', ok });
const chose = (transition) => ({ transition, actor: 'agent', ok: true });
const offered = (run) => run.decision.moves.map((each) => each.move).sort();
const PIPELINE = [ran('run_lint'), ran('run_tests'), ran('build_artifact')];

beforeEach(async () => {
  rmSync(join(shared.app, 'dist'), { recursive: true, force: true });
  await bug('remove');
});

async function startWithFailingTests(route?) {
  await bug('add');
  return start(route);
}

test('one start lints, tests and builds, and stops at the decision with no model call', async () => {
  const run = await start();
  expect(run).toMatchObject({ status: 'waiting', state: 'ready_to_deploy' });
  expect(run.chain).toEqual(PIPELINE);
  expect(offered(run)).toEqual(['deploy']);

  const { state, result } = await move(run, 'deploy');
  expect(state).toBe('deployed');
  const artifact = readFileSync(join(shared.app, result.artifact));
  expect(createHash('sha256').update(artifact).digest('hex')).toBe(result.sha256);
  expect(shared.sandbox.requests).toEqual([]);
});

test('failing tests halt the chain, and after a restart a retry does not lint again', async () => {
  const run = await startWithFailingTests();
  expect(run.chain).toEqual([ran('run_lint'), ran('run_tests', false)]);
  expect(run.decision).toMatchObject({
    reason: 'step_failed',
    failure: { detail: { exit_code: 1, stdout: expect.stringContaining('wanted 1199, got 1198') } },
  });
  expect(offered(run)).toEqual(['escalate', 'open_fix', 'retry']);
  expect(existsSync(join(shared.app, 'dist'))).toBe(false);

  await shared.stack.restart();
  expect(await agent().waitFor(run.run_id)).toEqual(run);

  await bug('remove');
  expect((await move(run, 'retry')).chain).toEqual([chose('retry'), ...PIPELINE.slice(1)]);
});

test('open_fix waits for the fix, and then runs the whole pipeline again', async () => {
  const fixing = await move(await startWithFailingTests(), 'open_fix');
  expect([fixing.state, fixing.decision.goal]).toEqual(['fixing', 'Fix the failing tests']);
  await bug('remove');
  expect((await move(fixing, 'fixed')).chain).toEqual([chose('fixed'), ...PIPELINE]);
});

test('escalate hands the decision to an operator, who can abandon the run', async () => {
  const run = await move(await startWithFailingTests(), 'escalate');
  expect([run.decision.reason, offered(run)]).toEqual(['escalated', []]);
  const operator = shared.stack.as({ sub: 'operator-1', human: true, roles: ['operator'] });
  expect((await operator.move(run, 'abandon')).json.status).toBe('failed');
});

test('with the model deciding, the whole pipeline costs one call', async () => {
  const run = await start('deploy_pipeline_auto');
  expect(run).toMatchObject({ status: 'completed', state: 'deployed', usage: { model_calls: 1 } });
  expect(shared.sandbox.requests).toHaveLength(1);
  await expect(transcript(shared.sandbox.requests)).toMatchFileSnapshot(
    'transcripts/deploy_pipeline_auto.txt',
  );
});

test('with the model deciding, a failure wakes it with the report and only the legal moves', async () => {
  const run = await startWithFailingTests('deploy_pipeline_auto');
  expect(run.decision.reason).toBe('escalated');
  expect(shared.sandbox.requests).toHaveLength(1);
  const { messages, tools } = JSON.parse(shared.sandbox.requests[0].body!);
  expect(messages.at(-1).content).toContain('wanted 1199, got 1198');
  expect(tools.map((tool) => tool.function.name).sort()).toEqual(['escalate', 'open_fix', 'retry']);
});
