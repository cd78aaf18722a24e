import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '@interlock/dev-stack';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { openingRecords } from '../../tools/sandbox/src/bank/records';
import { type Sandbox, startSandbox } from '../../tools/sandbox/src/sandbox';
import { type Stack, startStack, writeFiles } from '../harness';

export const EXAMPLES = join(packageRoot(), 'examples');

export const sampleGoal = (route: string) =>
  JSON.parse(readFileSync(join(EXAMPLES, route, 'goal.json'), 'utf8'));

export const OPERATOR = { sub: 'operator-1', human: true, roles: ['operator'] };

/** Otherwise a test that runs at two in the morning in New York would meet its 2,000 requests. */
export async function pauseNightlyReview(stack: Stack) {
  const { status, text } = await stack.as(OPERATOR).post('/v1/schedules/nightly_review/pause');
  if (status !== 200) throw new Error(text);
}

/** One stack on a copy of the examples. Each test meets the bank as it opens. */
export function useExampleStack({ testClock = false } = {}) {
  const shared = {} as { stack: Stack; sandbox: Sandbox; clone: string; app: string };

  beforeAll(async () => {
    shared.clone = writeFiles({});
    const examples = join(shared.clone, 'examples');
    cpSync(EXAMPLES, examples, { recursive: true });
    shared.app = join(examples, 'deploy_pipeline/app');
    shared.sandbox = await startSandbox();
    shared.stack = await startStack({
      settingsFile: join(examples, 'interlock.yaml'),
      env: shared.sandbox.env,
      testClock,
    });
    shared.sandbox.sendWebhooksTo(shared.stack.url);
    const { exitCode, stdout, stderr } = await shared.stack.cli(['apply', examples]);
    if (exitCode !== 0) throw new Error(`${stdout}\n${stderr}`);
    await pauseNightlyReview(shared.stack);
  });

  beforeEach(() => {
    shared.sandbox.requests.length = 0;
    for (const [name, rows] of Object.entries(openingRecords())) {
      const table = shared.sandbox.records[name];
      table.clear();
      for (const [id, row] of rows) table.set(id, row);
    }
  });

  afterAll(async () => {
    await shared.stack?.stop();
    await shared.sandbox?.close();
    rmSync(shared.clone, { recursive: true });
  });

  return shared;
}
