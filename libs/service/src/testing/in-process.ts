import 'reflect-metadata';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { internal } from '@interlock/proto';
import { readEnvironment } from '@interlock/settings';
import { Controller } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import getPort from 'get-port';
import { onTestFinished } from 'vitest';
import { startApplication } from '../application/start-application';
import { connectPeer } from '../grpc/clients';
import { GrpcTransport } from '../grpc/grpc-transport';

export const SECRET = 'a-secret-of-thirty-two-characters';

const { getRun, watchRun } = internal.RuntimeServiceService;
const RUNS = { getRun, watchRun };

const environmentWith = (variables) =>
  readEnvironment('front-door', {
    INTERLOCK_CONFIG: 'unused',
    INTERLOCK_INTERNAL_SECRET: SECRET,
    INTERLOCK_CATALOGUE_ADDRESS: '127.0.0.1:1',
    INTERLOCK_HYDRATOR_ADDRESS: '127.0.0.1:1',
    INTERLOCK_RUNTIME_ADDRESS: '127.0.0.1:1',
    ...variables,
  });

const database = { migrate: async () => {}, isOutage: (error) => error.code === 'ECONNREFUSED' };

/** A real service on loopback whose two handlers the test supplies. */
export async function serveRuns(
  handlers,
  { host = '127.0.0.1', port = 0, variables = {}, imports = [] as any[] } = {},
) {
  @Controller()
  class Runs {
    @GrpcMethod('RuntimeService')
    getRun(...call) {
      return handlers.getRun(...call);
    }

    @GrpcMethod('RuntimeService')
    watchRun(...call) {
      return handlers.watchRun(...call);
    }
  }
  port ||= await getPort({ host });
  const address = `${host}:${port}`;
  const module = { module: class {}, imports, controllers: [Runs] };
  const app = await startApplication(
    { name: 'runtime', module, grpcServices: [RUNS], database },
    environmentWith({ INTERLOCK_GRPC_ADDRESS: address, ...variables }),
  );
  const sockets: Socket[] = [];
  const track = ({ socket }: any) => socket.localPort === port && sockets.push(socket);
  subscribe('net.server.socket', track);
  function crash() {
    unsubscribe('net.server.socket', track);
    app.get(GrpcTransport).unwrap<any>().forceShutdown();
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(crash);
  return { app, address, port, crash };
}

export const connectTo = (address, variables = {}) =>
  connectPeer('runtime', environmentWith({ INTERLOCK_RUNTIME_ADDRESS: address, ...variables }));

/** A promise, and the function that fulfils it. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
