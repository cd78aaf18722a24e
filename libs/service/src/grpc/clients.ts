import { internal } from '@interlock/proto';
import type { Environment, PeerName } from '@interlock/settings';
import type { FactoryProvider } from '@nestjs/common';
import { type Peer, peerOn } from './peer';
import { PeerChannel } from './peer-channel';

export type CatalogueClient = Peer<internal.CatalogueServiceService>;
export type HydratorClient = Peer<internal.HydratorServiceService>;
export type RuntimeClient = Peer<internal.RuntimeServiceService>;

export const CATALOGUE = Symbol('CatalogueClient');
export const HYDRATOR = Symbol('HydratorClient');
export const RUNTIME = Symbol('RuntimeClient');

const PEERS = {
  catalogue: { token: CATALOGUE, definition: internal.CatalogueServiceService },
  hydrator: { token: HYDRATOR, definition: internal.HydratorServiceService },
  runtime: { token: RUNTIME, definition: internal.RuntimeServiceService },
} satisfies Record<PeerName, unknown>;

/** A typed client of one of our services. It connects on its first call. */
export const connectPeer = <Name extends PeerName>(
  name: Name,
  environment: Environment,
): Peer<(typeof PEERS)[Name]['definition']> =>
  peerOn<(typeof PEERS)[Name]['definition']>(
    new PeerChannel(name, environment),
    PEERS[name].definition,
  );

/** A client for each peer whose address is in the environment. */
export const clientProviders = (environment: Environment): FactoryProvider[] =>
  (Object.keys(environment.peers) as PeerName[]).map((name) => ({
    provide: PEERS[name].token,
    useFactory: () => connectPeer(name, environment),
  }));
