import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import {
  Server as GrpcServer,
  ServerCredentials,
  type ServerOptions,
  type ServiceDefinition,
} from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { fileDescriptors } from '@interlock/proto';
import {
  type CustomTransportStrategy,
  GrpcMethodStreamingType,
  ServerGrpc,
} from '@nestjs/microservices';
import { HealthImplementation } from 'grpc-health-check';
import { ServiceError } from '../service-error';
import { type RpcEndpoint, type RpcHandler, streamHandler, unaryHandler } from './call-handlers';
import { type Method, namesOf, sparseEncoder } from './definition';
import { encodeErrorReply } from './error-wire';

/** How long connections may stay open once every call is answered. A health watch never closes its own. */
const LINGER_MS = 2000;

const { NO_STREAMING } = GrpcMethodStreamingType;

const listenOn = (
  server: GrpcServer,
  address: string,
  credentials: ServerCredentials,
): Promise<number> => promisify(server.bindAsync.bind(server))(address, credentials);

export interface TransportOptions extends Pick<RpcEndpoint, 'classify' | 'statusOf' | 'stopping'> {
  address: string;
  services: ServiceDefinition[];
  credentials: ServerCredentials;
  server: ServerOptions;
  /** Finds the handler of an RPC by its path. By default, handlers are `@GrpcMethod` methods. */
  handlerOf?: (path: string) => RpcHandler | undefined;
}

/**
 * Serves RPC handlers with ts-proto's codecs. It replaces Nest's binding, which buffers a stream
 * without back-pressure and does not report an RPC that has no handler.
 */
export class GrpcTransport extends ServerGrpc implements CustomTransportStrategy {
  private readonly server: GrpcServer;
  private readonly health = new HealthImplementation({ liveness: 'SERVING' });
  private readonly serviceNames = new Set<string>();
  private callsInFlight = 0;

  constructor(private readonly config: TransportOptions) {
    super({ package: [] });
    this.server = new GrpcServer(config.server);
  }

  // Nest calls `listen` after every start-up hook, and waits for `close` before any shutdown hook.
  // The port must open and drain between hooks, so `ApplicationModule` calls `open` and `drain`.
  override listen(done: () => void): Promise<void> {
    return Promise.resolve(done());
  }

  override close(): Promise<void> {
    return Promise.resolve();
  }

  /** This port stays open through the drain, to say that the service is alive but not ready. */
  async serveHealth(address: string): Promise<void> {
    const server = new GrpcServer();
    this.health.addToServer(server);
    await listenOn(server, address, ServerCredentials.createInsecure());
  }

  setHealth(status: 'SERVING' | 'NOT_SERVING'): void {
    for (const name of ['', ...this.serviceNames]) this.health.setStatus(name, status);
  }

  /** Takes no new call, and resolves once those in flight are answered. */
  async drain(): Promise<void> {
    const closed = promisify(this.server.tryShutdown.bind(this.server))().then(() => true);
    let wasIdle = false;
    while (!(await Promise.race([closed, sleep(LINGER_MS)]))) {
      if (wasIdle && this.callsInFlight === 0) return;
      wasIdle = this.callsInFlight === 0;
    }
  }

  override unwrap<T>(): T {
    return this.server as T;
  }

  async open(): Promise<void> {
    const { services, address, credentials } = this.config;
    for (const method of services.flatMap((service) => Object.values(service)))
      this.register(method);
    this.health.addToServer(this.server);
    this.addReflection();
    this.setHealth('SERVING');
    await listenOn(this.server, address, credentials);
  }

  private register(method: Method): void {
    const { service, rpc } = namesOf(method);
    const shortName = service.slice(service.lastIndexOf('.') + 1);
    const handler = this.config.handlerOf
      ? this.config.handlerOf(method.path)
      : (this.getMessageHandler(shortName, rpc, NO_STREAMING, method) as RpcHandler | undefined);
    if (!handler) throw new Error(`${method.path} has no handler.`);

    const endpoint: RpcEndpoint = {
      ...this.config,
      name: `${service}/${rpc}`,
      handle: (...call) => {
        this.callsInFlight++;
        return handler(...call).finally(() => this.callsInFlight--);
      },
    };
    const encode = sparseEncoder(method, 'reply');
    this.serviceNames.add(service);
    this.server.register(
      method.path,
      method.responseStream ? streamHandler(endpoint) : unaryHandler(endpoint),
      (reply) => (reply instanceof ServiceError ? encodeErrorReply(reply) : encode(reply)),
      method.requestDeserialize,
      method.responseStream ? 'serverStream' : 'unary',
    );
  }

  /** The raw descriptors keep each file's imports, which grpcurl needs in order to make a call. */
  private addReflection(): void {
    const fileDescriptorProtos = fileDescriptors.map((file) => Buffer.from(file, 'base64'));
    new ReflectionService(
      {
        files: { format: 'Protocol Buffer 3 DescriptorProto', type: {}, fileDescriptorProtos },
      } as never,
      { services: [...this.serviceNames, 'grpc.health.v1.Health'] },
    ).addToServer(this.server);
  }
}
