import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { type Env, packageRoot } from '@interlock/dev-stack';
import { execa, execaNode } from 'execa';
import pc from 'picocolors';

const cwd = packageRoot();
const CLI = join(cwd, 'bin', 'interlock.js');

/** The tour speaks only to its own stack, whatever server the user's shell points at. */
const OWN_STACK: Env = {
  INTERLOCK_URL: undefined,
  INTERLOCK_TOKEN: undefined,
  FORCE_COLOR: pc.isColorSupported ? '1' : undefined,
};

export interface ChildServer {
  /** Resolves, with the exit code, once it has ended for any reason. */
  readonly ended: Promise<number | undefined>;
  stop(): Promise<unknown>;
}

interface SandboxServer extends ChildServer {
  readonly ready: Promise<Env>;
  sendWebhooksTo(url: string): void;
}

/** Each server has a channel to the tour, and ends by itself should the tour be killed. */
export function startSandbox(args: string[]): SandboxServer {
  const child = execaNode(join(cwd, 'dist/sandbox/main.js'), args, {
    stderr: 'inherit',
    serialization: 'json',
    reject: false,
  });
  const ended = child.then(({ exitCode }) => exitCode);
  return {
    ended,
    ready: Promise.race([
      once(child, 'message').then(([env]) => env as Env),
      ended.then(() => Promise.reject(new Error('The sandbox did not start.'))),
    ]),
    sendWebhooksTo: (url) => void child.send(url),
    stop: () => (child.kill(), ended),
  };
}

interface Listening {
  readonly url: string;
  /** The lines in which it said where it listens. */
  readonly addresses: string[];
}

/** `interlock dev examples`. */
export function startDev(args: string[], env: Env): ChildServer & { ready: Promise<Listening> } {
  const child = execaNode(CLI, ['dev', 'examples', ...args], {
    cwd,
    env: { ...env, ...OWN_STACK },
    stderr: 'inherit',
    buffer: false,
    reject: false,
    forceKillAfterDelay: false,
  });
  const ended = child.then(({ exitCode }) => exitCode);
  const ready = new Promise<Listening>((resolve, reject) => {
    let addresses: string[] | undefined = [];
    createInterface({ input: child.stdout }).on('line', (line) => {
      const [label = '', url = ''] = stripVTControlCharacters(line).split(' ');
      if (addresses && ['grpc', 'console', 'ready'].includes(label)) addresses.push(line);
      else console.log(line);
      if (!addresses || label !== 'ready') return;
      resolve({ url, addresses });
      addresses = undefined;
    });
    void ended.then(() => reject(new Error('Interlock did not start.')));
  });
  return { ended, ready, stop: () => (child.kill(), ended) };
}

/** Shows a command as a user would type it, runs it, and gives what it printed. */
export async function interlock(data: string, args: string[]): Promise<string> {
  const typed = args.map((arg) => (arg.startsWith('{') ? `'${arg}'` : arg));
  console.log(pc.dim('$'), pc.bold(`npx interlock ${typed.join(' ')}`));
  const { failed, stdout } = await execa(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...OWN_STACK, INTERLOCK_DATA: data },
    stdout: ['inherit', 'pipe'],
    stderr: 'inherit',
    reject: false,
  });
  if (failed) throw new Error(`The tour stopped at "interlock ${args[0]}".`);
  return stdout;
}

/** Shows a call that makes the sandbox send a webhook, as a user would type it, and makes it. */
export async function triggerWebhook(url: string): Promise<void> {
  console.log(pc.dim('$'), pc.bold(`curl -X POST '${url}'`));
  const reply = await fetch(url, { method: 'POST' });
  const answer = (await reply.json()) as { delivered?: boolean };
  console.log(JSON.stringify(answer));
  if (!answer.delivered) throw new Error('The tour stopped, because no webhook was delivered.');
}
