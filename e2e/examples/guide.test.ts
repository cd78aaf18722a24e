import { rmSync } from 'node:fs';
import { packageRoot, reservePorts } from '@interlock/dev-stack';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { spawnCli, until, writeFiles } from '../harness';
import { followPage } from './page';

test('a reader who follows the guide refunds a purchase, once', { timeout: 300_000 }, async () => {
  const cwd = writeFiles({});
  const ports = await reservePorts();
  const port = String(await ports.take());
  onTestFinished(async () => {
    await ports.release();
    rmSync(cwd, { recursive: true });
  });

  async function serve(command: string) {
    const [program, ...args] = command.split(' ');
    if (program === 'npx') {
      const dev = spawnCli([...args.slice(1), '--port', '0', '--grpc-port', '0'], { cwd });
      onTestFinished(async () => void (await dev.stop()));
      return dev.waitFor(/^ready /m);
    }
    const options = { cwd: packageRoot(), reject: false };
    const sandbox = execa(program, [...args, '--port', port, '--grpc-port', '0'], options);
    onTestFinished(async () => void (sandbox.kill(), await sandbox));
    return until(() => balance().catch(() => undefined));
  }
  const balance = async () =>
    (await (await fetch(`http://127.0.0.1:${port}/customers/customer-1`)).json()).balance;

  await followPage('guide.md', { cwd, serve, adapt: (text) => text.replaceAll('7410', port) });
  expect(await balance()).toBe('1242.50');
});
