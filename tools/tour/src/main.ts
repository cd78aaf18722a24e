import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { program } from 'commander';
import getPort from 'get-port';
import pc from 'picocolors';
import { chooseModel } from './model-choice';
import { type ChildServer, startDev, startSandbox } from './programs';
import { playTour } from './stops';

const options = program
  .name('npm start --')
  .description('Starts Interlock with the examples and the sandbox, and plays a short tour.')
  .option('--once', 'exit after the tour, and keep nothing')
  .option('--port <port>', 'for HTTP and the console (default: 7400 if it is free)')
  .option('--grpc-port <port>', 'for gRPC (default: 7401 if it is free)')
  .option('--data <folder>', 'where runs and keys are kept (default: .interlock)')
  .parse()
  .opts<{ once?: boolean; port?: string; grpcPort?: string; data?: string }>();

/** A single tour takes free ports and a folder of its own, so it disturbs no stack that is serving. */
const portLike = async (usual: number): Promise<string> =>
  String(options.once ? 0 : await getPort({ port: usual, host: '127.0.0.1' }));
const scratch = options.once && !options.data && mkdtempSync(join(tmpdir(), 'interlock-tour-'));
const data = scratch || resolve(options.data ?? '.interlock');

const servers: ChildServer[] = [];

async function tourAndServe(): Promise<void> {
  const sandbox = startSandbox([
    '--port',
    await portLike(7410),
    '--grpc-port',
    await portLike(7411),
  ]);
  servers.unshift(sandbox);
  const { env, notice } = chooseModel(await sandbox.ready, process.env);
  console.log(`The sandbox bank is at ${env.SANDBOX_URL}.\n${notice}`);

  const { port = await portLike(7400), grpcPort = await portLike(7401) } = options;
  const dev = startDev(['--port', port, '--grpc-port', grpcPort, '--data', data], env);
  servers.unshift(dev);
  const { url, addresses } = await dev.ready;
  sandbox.sendWebhooksTo(url);

  await playTour(data, env.SANDBOX_URL ?? '');
  if (options.once) return console.log();
  const next =
    'The KYC run still waits: decide it in the console. Edits under examples/ go live as you save. Ctrl-C stops.';
  console.log(`\n${pc.cyan(next)}\n\n${addresses.join('\n')}`);
  const exitCode = await Promise.race(servers.map(({ ended }) => ended));
  if (exitCode !== 0) throw new Error('A part of the stack has ended, so the rest is stopped too.');
}

const signalled = new Promise<void>((done) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => done());
});

try {
  const finished = await Promise.race([signalled, tourAndServe().then(() => true)]);
  if (options.once && !finished) throw new Error('The tour was interrupted.');
} catch (error) {
  console.error(pc.red((error as Error).message));
  process.exitCode = 1;
}
for (const server of servers) await server.stop();
if (scratch) rmSync(scratch, { recursive: true });
process.exit();
