import type { Environment } from '@interlock/settings';
import {
  type DynamicModule,
  Inject,
  Module,
  type OnApplicationShutdown,
  type OnModuleDestroy,
  type OnModuleInit,
} from '@nestjs/common';
import { GrpcTransport } from '../grpc/grpc-transport';
import { transportProvider } from '../grpc/transport.provider';
import { ServiceError } from '../service-error';
import { ServiceModule } from './service.module';
import type { BootstrapOptions } from './bootstrap-options';

/**
 * Wraps a service's root module. Nest calls the outermost module last in each start-up phase and
 * first in each shutdown phase, which gives every service this order:
 *
 * 1. `onModuleInit`: providers prepare. Then the gRPC port opens.
 * 2. `onApplicationBootstrap`: providers start their background work.
 * 3. At shutdown, readiness fails, the port takes no new call and the stop signal aborts.
 * 4. `beforeApplicationShutdown`: providers finish their work, while the calls in flight go on.
 * 5. `onApplicationShutdown`: once those calls are answered, providers release their resources.
 *    Global modules, such as the database pool's, come last.
 */
@Module({})
export class ApplicationModule implements OnModuleInit, OnModuleDestroy, OnApplicationShutdown {
  private callsAnswered?: Promise<void>;

  static forRoot(options: BootstrapOptions, environment: Environment): DynamicModule {
    const stop = new AbortController();
    return {
      module: ApplicationModule,
      imports: [ServiceModule.forRoot(options, environment, stop.signal), options.module],
      providers: [
        { provide: AbortController, useValue: stop },
        transportProvider(options.grpcServices, options.createHttpAdapter !== undefined),
      ],
    };
  }

  constructor(
    @Inject(GrpcTransport) private readonly transport: GrpcTransport,
    @Inject(AbortController) private readonly stop: AbortController,
  ) {}

  onModuleInit(): Promise<void> {
    return this.transport.open();
  }

  onModuleDestroy(): void {
    this.transport.setHealth('NOT_SERVING');
    this.callsAnswered = this.transport.drain();
    this.stop.abort(new ServiceError('UNAVAILABLE', 'This replica is shutting down; call again.'));
  }

  async onApplicationShutdown(): Promise<void> {
    await this.callsAnswered;
  }
}
