import type { ServiceDefinition } from '@grpc/grpc-js';
import type { Environment, ServiceName } from '@interlock/settings';
import type { DynamicModule, Type } from '@nestjs/common';
import type { AbstractHttpAdapter } from '@nestjs/core';

/** All that a service's `main.ts` says about it. */
export interface BootstrapOptions {
  name: ServiceName;
  /** The root module. */
  module: Type | DynamicModule;
  /** Each of their RPCs needs a handler, or the service does not start. */
  grpcServices: ServiceDefinition[];
  database?: {
    /** Runs before any provider is created. */
    migrate(url: string): Promise<void>;
    /** Whether an error means that the database cannot be reached. */
    isOutage: (error: unknown) => boolean;
  };
  /**
   * Makes the service public: it serves HTTP too, and its root module exports `PUBLIC_GRPC_OPTIONS`.
   * Without this, only our other services can call it.
   */
  createHttpAdapter?: (environment: Environment) => Promise<AbstractHttpAdapter>;
}
