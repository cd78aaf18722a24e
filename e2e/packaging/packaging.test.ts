import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { CLEAN_ENV, until, writeFiles } from '../harness';

const PATIENT = { timeout: 1_200_000 };

/** An empty project outside the checkout, which sees nothing of the `npm run` that started us. */
function emptyProject(files = {}) {
  const cwd = writeFiles({ 'package.json': '{ "private": true, "type": "module" }', ...files });
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }), 120_000);
  const env = {
    ...CLEAN_ENV,
    PATH: process.env
      .PATH!.split(':')
      .filter((folder) => !folder.includes('node_modules'))
      .join(':'),
    npm_config_local_prefix: undefined,
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  };
  return { cwd, run: (program, ...args) => execa(program, args, { cwd, env }) };
}

async function pack(folder, into) {
  const { stdout } = await execa('npm', ['pack', resolve(folder), '--pack-destination', into]);
  return `${into}/${stdout.split('\n').at(-1)}`;
}

test.each([
  ['npm pack', (cwd) => pack('.', cwd)],
  ['a git URL', () => `git+${pathToFileURL('.')}`],
])('an install from %s runs init, dev and run', PATIENT, async (_, source) => {
  const { cwd, run } = emptyProject();
  await run('npm', 'install', await source(cwd));
  const interlock = (...args) => run(`${cwd}/node_modules/.bin/interlock`, ...args);
  await run('npx', '--no', 'interlock', 'init', '.');
  await interlock('test');

  const dev = interlock('dev', '--port', '0', '--grpc-port', '0');
  const ended = dev.catch((error) => error);
  onTestFinished(async () => void (dev.kill() && (await ended)), 120_000);
  let output = '';
  for (const stream of [dev.stdout, dev.stderr]) stream.on('data', (chunk) => (output += chunk));
  const [, url] = await until(
    () => /^ready (\S+)/m.exec(output),
    () => `ready in ${output}`,
    180_000,
  );

  const { stdout } = await interlock('run', 'refund', '--goal', '@refund/goal.json', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    status: 'completed',
    result: { refunded: 'order-1' },
  });
  const [, consoleScript] = /<script[^>]* src="(.+?)"/.exec(await (await fetch(url)).text())!;
  const { headers } = await fetch(new URL(consoleScript, url), { method: 'HEAD' });
  expect(headers.get('content-type')).toContain('javascript');
});

const CONSUMER = `
import { InterlockClient } from '@interlock/client';
import { InterlockContainer } from '@interlock/testcontainers';

export async function status(container: InterlockContainer): Promise<string> {
  const client: InterlockClient = await (await container.start()).getClient({ sub: 'teller-1' });
  // @ts-expect-error A start needs its route.
  await client.startRun({ goal: {} });
  return (await client.startRun({ routeId: 'refund', goal: {} })).status;
}

new InterlockClient({ address: '127.0.0.1:1', token: 'none' }).close();
console.log(typeof new InterlockContainer('interlock').withDefinitions);
`;

test('the client and the Testcontainers module install, type-check and load', PATIENT, async () => {
  const { cwd, run } = emptyProject({ 'consumer.ts': CONSUMER });
  await execa('npx', ['nx', 'run-many', '--targets=package']);
  const archives = [
    await pack('libs/client/dist', cwd),
    await pack('libs/testcontainers/dist', cwd),
  ];
  await run('npm', 'install', ...archives, 'testcontainers@11', '@types/node@20');
  await run(
    resolve('node_modules/.bin/tsc'),
    'consumer.ts',
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
  );
  expect((await run('node', 'consumer.js')).stdout).toBe('function');
});
