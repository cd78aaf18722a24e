import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  type ClientReadableStream,
  connectivityState,
  Metadata,
  type ServiceDefinition,
  status,
  type StatusObject,
} from '@grpc/grpc-js';
import type { Address, Environment, PeerName } from '@interlock/settings';
import { ServiceError } from '../service-error';
import { traceparent } from '../telemetry/tracing';
import { peerCredentials, SECRET_HEADER } from './credentials';
import { type Draft, draftEncoder, type Method } from './definition';
import { decodeError, fromStatus } from './error-wire';

const UNARY_TIMEOUT_MS = 30_000;
const STREAM_TIMEOUT_MS = 86_400_000;

/** How long a call waits for a peer to come back, which is about what a restart takes. */
const PATIENCE_MS = 5000;
const RETRY_PAUSE_MS = 50;

export interface CallOptions {
  /** Of each attempt. The default is 30 s, and a day for a stream. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Sending the request twice does no harm, so it is sent again if the peer goes away. */
  safe?: boolean;
}

/** A promise for each unary RPC and an async iterable for each stream. Failures are ServiceErrors. */
export type Peer<Definition extends ServiceDefinition> = {
  [Rpc in keyof Definition]: (
    request: Draft<ReturnType<Definition[Rpc]['requestDeserialize']>>,
    options?: CallOptions,
  ) => Definition[Rpc]['responseStream'] extends true
    ? AsyncGenerator<ReturnType<Definition[Rpc]['responseDeserialize']>>
    : Promise<ReturnType<Definition[Rpc]['responseDeserialize']>>;
};

export const formatAddress = ({ host, port }: Address): string =>
  host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;

const asBytes = (bytes: Buffer): Buffer => bytes;

/** The connections to every replica of one of our services. */
export class PeerChannel {
  private readonly client: Client;
  private readonly secret: string;

  constructor(
    private readonly name: PeerName,
    environment: Environment,
  ) {
    const addresses = (environment.peers[name] ?? []).map(formatAddress);
    const target = `${addresses.length > 1 ? 'ipv4' : 'dns'}:${addresses.join(',')}`;
    this.secret = environment.internalSecrets[0] ?? '';
    this.client = new Client(target, peerCredentials(environment.mutualTls), {
      'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
      'grpc.service_config_disable_resolution': 1,
      'grpc.dns_min_time_between_resolutions_ms': 1000,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 1000,
      // Takes a frozen replica, or one whose node is gone, out of the rotation.
      'grpc.keepalive_time_ms': 5000,
      'grpc.keepalive_timeout_ms': 10_000,
      'grpc.keepalive_permit_without_calls': 1,
      // The front door has already held the request to the limits in the settings.
      'grpc.max_receive_message_length': -1,
      'grpc.enable_channelz': 0,
      'grpc.enable_http_proxy': 0,
    });
  }

  bind<Definition extends ServiceDefinition>(definition: Definition): Peer<Definition> {
    const calls = Object.entries(definition).map(([key, method]) => {
      const encode = draftEncoder(method, 'request');
      const call = (request: unknown, options: CallOptions = {}): unknown =>
        this[method.responseStream ? 'stream' : 'unary'](method, encode(request), options);
      return [key, call];
    });
    return Object.fromEntries(calls) as Peer<Definition>;
  }

  private async unary(method: Method, request: Buffer, options: CallOptions): Promise<unknown> {
    let giveUpAt = Date.now() + PATIENCE_MS;
    let hasLostPeer = false;
    for (;;) {
      if (!this.isConnected()) await this.connect(giveUpAt);
      try {
        return read(method, await this.attempt(method, request, options));
      } catch (error) {
        // A long wait that loses its peer gets the full patience, but only once.
        if (!hasLostPeer && isLoss(error)) giveUpAt = Date.now() + PATIENCE_MS;
        hasLostPeer ||= isLoss(error);
        const failure = this.named(error, options);
        if (!options.safe || failure.code !== 'UNAVAILABLE' || Date.now() > giveUpAt) throw failure;
        if ((error as StatusObject).code === status.DEADLINE_EXCEEDED) throw failure;
      }
      await sleep(RETRY_PAUSE_MS);
    }
  }

  private attempt(method: Method, request: Buffer, options: CallOptions): Promise<Buffer> {
    const { signal, timeoutMs = UNARY_TIMEOUT_MS } = options;
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const cancel = (): void => call.cancel();
      const call = this.client.makeUnaryRequest(
        method.path,
        asBytes,
        asBytes,
        request,
        this.metadata(),
        { deadline: Date.now() + timeoutMs },
        (error, reply) => {
          signal?.removeEventListener('abort', cancel);
          if (error) reject(error);
          else resolve(reply as Buffer);
        },
      );
      signal?.addEventListener('abort', cancel);
    });
  }

  /** A broken stream is not reopened here: only its reader knows where to go on from. */
  private stream(method: Method, request: Buffer, options: CallOptions): AsyncGenerator {
    const metadata = this.metadata(); // Now, while the caller's span is the active one.
    return this.receive(method, options, () =>
      this.client.makeServerStreamRequest(method.path, asBytes, asBytes, request, metadata, {
        deadline: Date.now() + (options.timeoutMs ?? STREAM_TIMEOUT_MS),
      }),
    );
  }

  private async *receive(
    method: Method,
    options: CallOptions,
    open: () => ClientReadableStream<Buffer>,
  ): AsyncGenerator {
    if (!this.isConnected()) await this.connect(Date.now() + PATIENCE_MS);
    options.signal?.throwIfAborted();
    const call = open();
    const cancel = (): void => call.cancel();
    options.signal?.addEventListener('abort', cancel);
    call.on('error', () => {}); // Cancelling emits an error after the reader has left.
    try {
      for await (const message of call) yield read(method, message as Buffer);
    } catch (error) {
      throw this.named(error, options);
    } finally {
      options.signal?.removeEventListener('abort', cancel);
      cancel();
    }
  }

  private isConnected(): boolean {
    return this.client.getChannel().getConnectivityState(true) === connectivityState.READY;
  }

  private connect(deadline: number): Promise<void> {
    return new Promise((resolve, reject) =>
      this.client.waitForReady(deadline, (error) =>
        error ? reject(this.unavailable('cannot be reached', error)) : resolve(),
      ),
    );
  }

  private metadata(): Metadata {
    const metadata = new Metadata();
    const parent = traceparent();
    metadata.set(SECRET_HEADER, this.secret);
    if (parent) metadata.set('traceparent', parent);
    return metadata;
  }

  /** Throws the signal's reason instead, if the caller has given up. */
  private named(error: unknown, { signal }: CallOptions): ServiceError {
    signal?.throwIfAborted();
    if (error instanceof ServiceError) return error;
    const failure = error as StatusObject;
    if (!failure.metadata) throw error;
    return fromStatus(failure) ?? this.unavailable(REASONS[failure.code] ?? 'went away', error);
  }

  private unavailable(reason: string, cause: unknown): ServiceError {
    return new ServiceError('UNAVAILABLE', `The ${this.name} service ${reason}.`, { cause });
  }
}

const REASONS: Partial<Record<status, string>> = {
  [status.DEADLINE_EXCEEDED]: 'did not answer in time',
  [status.UNAUTHENTICATED]: 'has a different INTERLOCK_INTERNAL_SECRET',
  [status.UNIMPLEMENTED]: 'does not have this call',
};

/** The transport failed, as opposed to the peer answering with an error. */
function isLoss(error: unknown): boolean {
  const failure = error as Partial<StatusObject>;
  const isAnswer = !failure.metadata || fromStatus(failure as StatusObject) !== undefined;
  return !isAnswer;
}

function read(method: Method, body: Buffer): unknown {
  const failure = decodeError(body);
  if (failure) throw failure;
  return method.responseDeserialize(body);
}
