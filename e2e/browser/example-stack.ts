import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { startSandbox } from '../../tools/sandbox/src/sandbox';
import { pauseNightlyReview } from '../examples/example-stack';
import { startStack } from '../harness';

const EXAMPLES = resolve(import.meta.dirname, '../../examples');

export const REQUESTER = {
  sub: 'requester',
  human: true,
  claims: ['refunds:write', 'kyc:onboard', 'cards:freeze'],
};

export const sampleGoal = (route: string): Record<string, string> =>
  JSON.parse(readFileSync(`${EXAMPLES}/${route}/goal.json`, 'utf8'));

/** The shipped examples, against the sandbox. */
export async function startExampleStack() {
  const sandbox = await startSandbox();
  const paths = globSync(['*/*.yaml', '!**/*.test.yaml'], { cwd: EXAMPLES });
  const stack = await startStack({
    settingsFile: `${EXAMPLES}/interlock.yaml`,
    env: sandbox.env,
    definitions: paths.map((path) => ({ path, text: readFileSync(`${EXAMPLES}/${path}`, 'utf8') })),
  });
  sandbox.sendWebhooksTo(stack.url);
  await pauseNightlyReview(stack);
  return { stack, sandbox };
}
