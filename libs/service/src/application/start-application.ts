import 'reflect-metadata';
import { type Environment, SettingsError } from '@interlock/settings';
import type { INestApplicationContext, LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AsyncMicroserviceOptions } from '@nestjs/microservices';
import { GrpcTransport } from '../grpc/grpc-transport';
import { RpcErrorFilter } from '../grpc/rpc-error.filter';
import { log } from '../telemetry/log';
import { ApplicationModule } from './application.module';
import type { BootstrapOptions } from './bootstrap-options';

const logger: LoggerService = {
  log: (message) => log.debug(String(message)),
  warn: (message) => log.warn(String(message)),
  error(err: unknown) {
    // Nest also throws what it logs here, and `bootstrap` prints a wrong setting as plain text.
    if (!(err instanceof SettingsError)) log.error({ err }, 'NestJS reported an error');
  },
};

const NEST_OPTIONS = { logger, abortOnError: false };

const GRPC_SERVER: AsyncMicroserviceOptions = {
  inject: [GrpcTransport],
  useFactory: (strategy: GrpcTransport) => ({ strategy }),
};

/** Creates a service's Nest application and opens its API ports. `close()` shuts it down. */
export async function startApplication(
  options: BootstrapOptions,
  environment: Environment,
): Promise<INestApplicationContext> {
  const root = ApplicationModule.forRoot(options, environment);
  if (!options.createHttpAdapter) {
    const app = await NestFactory.createMicroservice(root, { ...NEST_OPTIONS, ...GRPC_SERVER });
    await app.useGlobalFilters(new RpcErrorFilter()).listen();
    return app;
  }
  const adapter = await options.createHttpAdapter(environment);
  const app = await NestFactory.create(root, adapter, { ...NEST_OPTIONS, bodyParser: false });
  await app.listen(environment.httpAddress.port, environment.httpAddress.host);
  return app;
}
