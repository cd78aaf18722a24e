import { setMaxListeners } from 'node:events';
import type {
  ServerInterceptor,
  ServerOptions,
  ServiceDefinition,
  StatusObject,
} from '@grpc/grpc-js';
import type { Environment, PeerName, ServiceName } from '@interlock/settings';
import type {
  DynamicModule,
  INestApplication,
  INestMicroservice,
  LoggerService,
  Type,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { RpcErrorFilter } from './grpc/rpc-error.filter';
import { requireSecret, serverCredentials } from './grpc/credentials';
import { toInternalStatus, toStatus } from './grpc/error-wire';
import { GrpcTransport, type TransportOptions } from './grpc/grpc-transport';
import { type Peer, peerOn } from './grpc/peer';
import { formatAddress, PeerChannel } from './grpc/peer-channel';
import { ServiceError } from './service-error';
import { log } from './telemetry/log';

type Hook = () => unknown;

export interface PublicGrpcOptions {
  /** Bytes. A larger request is refused on its length prefix. */
  maxRequestSize: number;
  interceptors?: ServerInterceptor[];
  /** The status that reports an error. The default is `toStatus`. */
  statusOf?: (error: ServiceError) => Partial<StatusObject>;
}

const nestLogger: LoggerService = {
  log: (message) => log.debug(String(message)),
  warn: (message) => log.warn(String(message)),
  error: (err: unknown) => log.error({ err }, 'NestJS reported an error'),
};

/** One running process: its ports, its peers and the order in which it stops. */
export class Service {
  /** For `NestFactory.create`. */
  readonly nestOptions = { logger: nestLogger, abortOnError: false };
  private readonly stop = new AbortController();
  private readonly drainHooks: Hook[] = [];
  private readonly closeHooks: Hook[] = [];
  private readonly channels = new Map<PeerName, PeerChannel>();
  private transport?: GrpcTransport;

  constructor(
    readonly name: ServiceName,
    readonly environment: Environment,
    private readonly isOutage: (error: unknown) => boolean = () => false,
  ) {
    setMaxListeners(0, this.stop.signal);
  }

  /** Aborts when the drain begins. Answer long waits then; gRPC streams are ended for you. */
  get stopping(): AbortSignal {
    return this.stop.signal;
  }

  get isReady(): boolean {
    return this.transport !== undefined && !this.stopping.aborted;
  }

  /** Work to finish before stopping. All such hooks, and the calls in flight, run together. */
  onDrain(hook: Hook): void {
    this.drainHooks.push(hook);
  }

  /** Something to release after the drain. What was opened first is closed last. */
  onClose(hook: Hook): void {
    this.closeHooks.unshift(hook);
  }

  connect<Definition extends ServiceDefinition>(
    peer: PeerName,
    definition: Definition,
  ): Peer<Definition> {
    const channel = this.channels.get(peer) ?? new PeerChannel(peer, this.environment);
    this.channels.set(peer, channel);
    return peerOn(channel, definition);
  }

  /** Creates the module and serves its `@GrpcMethod` handlers to our other services only. */
  async serveInternal(
    module: Type | DynamicModule,
    services: ServiceDefinition[],
  ): Promise<INestMicroservice> {
    const strategy = this.createTransport({
      services,
      credentials: serverCredentials(this.environment.mutualTls),
      statusOf: toInternalStatus,
      server: {
        'grpc.max_receive_message_length': -1,
        interceptors: [requireSecret(this.environment.internalSecrets)],
      },
    });
    const app = await NestFactory.createMicroservice(module, { strategy, ...this.nestOptions });
    await this.listen(app, strategy);
    return app;
  }

  /** Serves an HTTP application's `@GrpcMethod` handlers to anyone. They check tokens themselves. */
  async servePublic(
    app: INestApplication,
    services: ServiceDefinition[],
    { maxRequestSize, interceptors, statusOf = toStatus }: PublicGrpcOptions,
  ): Promise<void> {
    const strategy = this.createTransport({
      services,
      statusOf,
      credentials: serverCredentials(this.environment.tls),
      server: { 'grpc.max_receive_message_length': maxRequestSize, interceptors },
    });
    const microservice = app.connectMicroservice({ strategy }, { deferInitialization: true });
    // The HTTP application calls the lifecycle hooks; a second call would start things twice.
    (microservice as unknown as { setIsInitHookCalled(is: boolean): void }).setIsInitHookCalled(
      true,
    );
    await this.listen(microservice, strategy);
  }

  /** Opens the probes' port, if there is one. It comes last, so that it means "wholly started". */
  async serveHealth(): Promise<void> {
    const { healthAddress } = this.environment;
    if (healthAddress) await this.transport?.serveHealth(formatAddress(healthAddress));
  }

  /** Names any failure for a caller. One that nobody expected is logged, and told only as such. */
  classify(error: unknown): ServiceError {
    if (error instanceof ServiceError) return error;
    if (this.isOutage(error)) {
      log.warn({ err: error }, 'the database is unavailable');
      return new ServiceError('UNAVAILABLE', 'The database is unavailable.');
    }
    log.error({ err: error }, 'a call failed unexpectedly');
    return new ServiceError('INTERNAL', `The ${this.name} service failed; its log has the cause.`);
  }

  /** Fails readiness, finishes what is in flight, then releases everything. */
  async shutDown(): Promise<void> {
    this.transport?.setHealth('NOT_SERVING');
    const closing = this.transport?.drain();
    this.stop.abort(new ServiceError('UNAVAILABLE', 'This replica is shutting down; call again.'));
    const run = async (hook: Hook): Promise<void> => {
      try {
        await hook();
      } catch (err) {
        log.error({ err }, 'a step of the shutdown failed');
      }
    };
    await Promise.all([closing, ...this.drainHooks.map(run)]);
    for (const hook of this.closeHooks) await run(hook);
  }

  private createTransport(
    options: Pick<TransportOptions, 'services' | 'credentials' | 'statusOf' | 'server'>,
  ): GrpcTransport {
    const server: ServerOptions = {
      // grpc-js looks a name up again only when a connection ends, so this is how callers find a
      // new replica. Calls in flight on the old connection are not cut.
      'grpc.max_connection_age_ms': this.environment.connectionAgeMs,
      // A watch may be silent for days, so only pings reveal that its caller has vanished.
      'grpc.keepalive_time_ms': 60_000,
      'grpc.enable_channelz': 0,
      ...options.server,
    };
    return new GrpcTransport({
      ...options,
      server,
      address: formatAddress(this.environment.grpcAddress),
      stopping: this.stopping,
      classify: (error) => this.classify(error),
    });
  }

  private async listen(app: INestMicroservice, transport: GrpcTransport): Promise<void> {
    // Nest's default filter would replace every error with "Internal server error".
    app.useGlobalFilters(new RpcErrorFilter());
    await app.listen();
    await transport.open();
    this.transport = transport;
  }
}
