import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Supervised } from './supervised';

const IDLE = "console.log('up'); setInterval(() => {}, 1000);";

function supervise(source: string, restartOnExit = true) {
  let isUp = false;
  const launch = vi.fn(() => {
    isUp = false;
    return spawn(process.execPath, ['--eval', source]);
  });
  const supervised = new Supervised({
    name: 'sample',
    launch,
    isReady: async () => isUp,
    signals: { stop: 'SIGTERM', orphaned: 'SIGKILL' },
    restartOnExit,
  }).on('output', (line) => (isUp ||= line === 'up'));
  onTestFinished(() => supervised.kill());
  return { supervised, launch };
}

test('a process that dies is started again', async () => {
  const { supervised } = supervise(IDLE);
  await supervised.start();
  const first = supervised.pid!;

  process.kill(first, 'SIGKILL');

  expect(await once(supervised, 'died')).toEqual(['SIGKILL']);
  await once(supervised, 'output');
  expect(supervised.pid).toEqual(expect.any(Number));
  expect(supervised.pid).not.toBe(first);
});

test.each([
  ['was killed on purpose', IDLE, (supervised: Supervised) => supervised.kill()],
  ['refused its settings', `${IDLE} process.on('SIGHUP', () => process.exit(78));`, hangUp],
])('a process that %s stays down', async (_, source, end) => {
  const { supervised, launch } = supervise(
    source.replace("console.log('up');", "setImmediate(console.log, 'up');"),
  );
  await supervised.start();
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  await end(supervised);
  vi.runAllTimers();

  expect(supervised.pid).toBeUndefined();
  expect(launch).toHaveBeenCalledOnce();
});

async function hangUp(supervised: Supervised) {
  process.kill(supervised.pid!, 'SIGHUP');
  await once(supervised, 'died');
}

test('a frozen process is thawed so that it can drain', async () => {
  const drain = "process.on('SIGTERM', () => { console.log('drained'); process.exit(); });";
  const { supervised } = supervise(drain + IDLE);
  await supervised.start();
  const output = once(supervised, 'output');

  supervised.freeze();
  await supervised.stop();

  expect(await output).toEqual(['drained']);
});

test('a start that fails shows what the process said', async () => {
  const { supervised } = supervise("console.error('no such setting'); process.exit(1);", false);
  await expect(supervised.start()).rejects.toThrow(/sample ended while starting.*no such setting/s);
});
