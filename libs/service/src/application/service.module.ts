import { setMaxListeners } from 'node:events';
import type { Environment } from '@interlock/settings';
import { type DynamicModule, Module } from '@nestjs/common';
import { ErrorClassifier } from '../error-classifier';
import { clientProviders } from '../grpc/clients';
import type { BootstrapOptions } from './bootstrap-options';
import { ENVIRONMENT, STOP_SIGNAL } from './tokens';

/** Provides to every module the environment, the stop signal, the peers and `ErrorClassifier`. */
@Module({})
export class ServiceModule {
  static forRoot(
    { name, database }: BootstrapOptions,
    environment: Environment,
    stopSignal: AbortSignal,
  ): DynamicModule {
    // Every open stream listens to this signal.
    setMaxListeners(0, stopSignal);
    const providers = [
      { provide: ENVIRONMENT, useValue: environment },
      { provide: STOP_SIGNAL, useValue: stopSignal },
      { provide: ErrorClassifier, useValue: new ErrorClassifier(name, database?.isOutage) },
      ...clientProviders(environment),
    ];
    return { module: ServiceModule, global: true, providers, exports: providers };
  }
}
