import { spawn } from 'node:child_process';
import { Client, credentials } from '@grpc/grpc-js';
import type { ServiceName } from '@interlock/settings';
import { programOf } from './programs';
import { Supervised } from './supervised';

export type Env = Readonly<Record<string, string | undefined>>;

export interface ServiceOptions {
  readonly service: ServiceName;
  /** Tells replicas apart. */
  readonly name: string;
  /** Where it serves gRPC. */
  readonly address: string;
  readonly env: () => Env;
  readonly nodeFlags: readonly string[];
  readonly restartOnExit: boolean;
}

/** `HealthCheckResponse { status: SERVING }` on the wire. */
const SERVING = Buffer.from([0x08, 0x01]);

function isServing(address: string): Promise<boolean> {
  // A client of its own each time, for a shared connection would sit out its reconnection backoff.
  const client = new Client(address, credentials.createInsecure(), {
    'grpc.use_local_subchannel_pool': 1,
    'grpc.enable_http_proxy': 0,
  });
  const asIs = (bytes: Buffer): Buffer => bytes;
  return new Promise((resolve) => {
    const options = { deadline: Date.now() + 5_000 };
    const check = '/grpc.health.v1.Health/Check';
    client.makeUnaryRequest(check, asIs, asIs, Buffer.alloc(0), options, (_error, reply) => {
      client.close();
      resolve(reply?.equals(SERVING) ?? false);
    });
  });
}

/** One of the four services, running from the same program that production runs. */
export class Service extends Supervised {
  readonly address: string;

  constructor({ service, name, address, env, nodeFlags, restartOnExit }: ServiceOptions) {
    super({
      name,
      launch: () =>
        spawn(process.execPath, [...nodeFlags, programOf(service)], {
          env: env(),
          stdio: ['ignore', 'pipe', 'pipe'],
          detached: true,
          windowsHide: true,
        }),
      isReady: () => isServing(address),
      signals: { stop: 'SIGTERM', orphaned: 'SIGKILL' },
      restartOnExit,
    });
    this.address = address;
  }
}
