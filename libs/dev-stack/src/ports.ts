import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';
import { StackError } from './stack-error';

export const LOOPBACK = '127.0.0.1';

// Below the range that systems use for outgoing connections, so that a service finds its port still
// free when it comes back.
const [FIRST_PORT, BLOCK_SIZE, BLOCKS] = [16_384, 64, 256];

export interface PortBlock {
  take(): Promise<number>;
  release(): void;
}

function listen(port: number, host: string): Promise<Server | undefined> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EADDRINUSE') resolve(undefined);
      else reject(new StackError('START_FAILED', `cannot listen: ${error.message}`));
    });
    server.listen(port, host, () => resolve(server.unref()));
  });
}

export async function isFree(port: number, host = LOOPBACK): Promise<boolean> {
  const server = await listen(port, host);
  if (server) await new Promise((resolve) => server.close(resolve));
  return server !== undefined;
}

/** Holds the first port of a block, so that stacks starting together never pick the same ports. */
export async function reservePorts(): Promise<PortBlock> {
  const offset = randomInt(BLOCKS);
  for (let tried = 0; tried < BLOCKS; tried += 1) {
    const first = FIRST_PORT + ((offset + tried) % BLOCKS) * BLOCK_SIZE;
    const marker = await listen(first, LOOPBACK);
    if (!marker) continue;
    let last = first;
    return {
      async take() {
        while (last < first + BLOCK_SIZE - 1) {
          const port = (last += 1);
          if (await isFree(port)) return port;
        }
        throw new StackError('PORT_IN_USE', `no port is left between ${first} and ${last}`);
      },
      release: () => void marker.close(),
    };
  }
  throw new StackError('PORT_IN_USE', `no free ports were found from ${FIRST_PORT} up`);
}
