import { cpSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';
import { startSandbox } from '../../tools/sandbox/src/sandbox';
import { startStack, writeFiles } from '../harness';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Starts a stack with the examples that the pages use, for all the tests of a file. */
export async function serveExamples() {
  const sandbox = await startSandbox();
  const app = writeFiles({});
  cpSync(`${ROOT}examples/deploy_pipeline/app`, app, { recursive: true });
  const files = ['deploy_pipeline/route.yaml', 'card_freeze/route.yaml', 'shared/cards.yaml'];
  const stack = await startStack({
    settingsFile: `${ROOT}examples/interlock.yaml`,
    env: {
      OPENAI_BASE_URL: undefined,
      OPENAI_API_KEY: undefined,
      ...sandbox.env,
      DEPLOY_APP_DIR: app,
    },
    definitions: files.map((path) => ({
      path,
      text: readFileSync(`${ROOT}examples/${path}`, 'utf8'),
    })),
  });
  afterAll(async () => {
    await stack.stop();
    await sandbox.close();
    rmSync(app, { recursive: true });
  });
  return stack;
}
