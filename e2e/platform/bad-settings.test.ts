import { rmSync } from 'node:fs';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { runCli, startStandIn, writeFiles } from '../harness';

const occupant = await startStandIn();
afterAll(() => occupant.close());

const ENVIRONMENT = {
  INTERLOCK_CONFIG: 'interlock.yaml',
  INTERLOCK_INTERNAL_SECRET: 's'.repeat(32),
  INTERLOCK_GRPC_ADDRESS: '127.0.0.1:0',
  INTERLOCK_HTTP_ADDRESS: '127.0.0.1:0',
  INTERLOCK_CATALOGUE_ADDRESS: '127.0.0.1:1',
  INTERLOCK_HYDRATOR_ADDRESS: '127.0.0.1:1',
  INTERLOCK_RUNTIME_ADDRESS: '127.0.0.1:1',
};

test.each([
  ['front-door', '', {}, /INVALID_SETTING auth/],
  [
    'hydrator',
    'limits:\n  nestng: 5',
    {},
    /interlock.yaml:2:3: INVALID_SETTING .*did you mean "nesting"/,
  ],
  [
    'hydrator',
    '',
    { INTERLOCK_GRPC_ADDRESS: new URL(occupant.url).host },
    /INTERLOCK_GRPC_ADDRESS .*EADDRINUSE/,
  ],
  ['catalogue', '', {}, /DATABASE_URL is required/],
  ['hydrator', '', { INTERLOCK_CONFIG: 'absent.yaml' }, /absent.yaml: cannot be read/],
])(
  '%s does not start on a wrong setting, and names it (%#)',
  async (service, settings, env, problem) => {
    const cwd = writeFiles({ 'interlock.yaml': settings });
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const result = await runCli(['serve', service], { cwd, env: { ...ENVIRONMENT, ...env } });
    expect(result).toMatchObject({ exitCode: 78, stderr: expect.stringMatching(problem) });
  },
);
