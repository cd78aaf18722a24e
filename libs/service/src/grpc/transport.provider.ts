import type { ServerInterceptor, ServiceDefinition, StatusObject } from '@grpc/grpc-js';
import type { Environment } from '@interlock/settings';
import type { FactoryProvider } from '@nestjs/common';
import { ENVIRONMENT, STOP_SIGNAL } from '../application/tokens';
import { ErrorClassifier } from '../error-classifier';
import type { ServiceError } from '../service-error';
import type { RpcHandler } from './call-handlers';
import { requireSecret, serverCredentials } from './credentials';
import { toInternalStatus } from './error-wire';
import { GrpcTransport, type TransportOptions } from './grpc-transport';
import { formatAddress } from './peer-channel';

/** The injection token of `PublicGrpcOptions`. */
export const PUBLIC_GRPC_OPTIONS = Symbol('PublicGrpcOptions');

/** For a gRPC port that anyone can call. Its handlers must check tokens themselves. */
export interface PublicGrpcOptions {
  /** Bytes. A larger request is refused on its length prefix. */
  maxRequestSize: number;
  interceptors: ServerInterceptor[];
  /** Finds the handler of an RPC by its path, which is `/package.Service/Rpc`. */
  handlerOf: (path: string) => RpcHandler | undefined;
  /** The status that reports an error. */
  statusOf: (error: ServiceError) => Partial<StatusObject>;
}

type PortOptions = Pick<TransportOptions, 'credentials' | 'handlerOf' | 'statusOf' | 'server'>;

const internalPort = ({ mutualTls, internalSecrets }: Environment): PortOptions => ({
  credentials: serverCredentials(mutualTls),
  statusOf: toInternalStatus,
  server: {
    'grpc.max_receive_message_length': -1,
    interceptors: [requireSecret(internalSecrets)],
  },
});

const publicPort = (
  { tls }: Environment,
  { maxRequestSize, interceptors, handlerOf, statusOf }: PublicGrpcOptions,
): PortOptions => ({
  credentials: serverCredentials(tls),
  handlerOf,
  statusOf,
  server: { 'grpc.max_receive_message_length': maxRequestSize, interceptors },
});

export const transportProvider = (
  services: ServiceDefinition[],
  isPublic: boolean,
): FactoryProvider<GrpcTransport> => ({
  provide: GrpcTransport,
  inject: [ENVIRONMENT, STOP_SIGNAL, ErrorClassifier, ...(isPublic ? [PUBLIC_GRPC_OPTIONS] : [])],
  useFactory(
    environment: Environment,
    stopping: AbortSignal,
    { classify }: ErrorClassifier,
    publicOptions?: PublicGrpcOptions,
  ) {
    const port = publicOptions ? publicPort(environment, publicOptions) : internalPort(environment);
    return new GrpcTransport({
      ...port,
      services,
      stopping,
      classify,
      address: formatAddress(environment.grpcAddress),
      server: {
        // grpc-js resolves a name again only when a connection ends, so this is how callers find a
        // new replica. Calls in flight on the old connection are not cut.
        'grpc.max_connection_age_ms': environment.connectionAgeMs,
        // A watch may be silent for days, so only pings show that its caller has gone.
        'grpc.keepalive_time_ms': 60_000,
        'grpc.enable_channelz': 0,
        ...port.server,
      },
    });
  },
});
