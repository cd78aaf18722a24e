import { type Namespace, toKey } from '@interlock/namespaces';
import type { internal } from '@interlock/proto';
import { CATALOGUE, type CatalogueClient, ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';

const CALL = { safe: true, timeoutMs: 5000 };

interface CacheEntry {
  readonly signal: internal.SignalDefinition;
  readonly expiresAt: number;
}

/** Asks the catalogue about signals. An answer is cached only for as long as it delays its reply to an `apply`. */
@Injectable()
export class SignalDefinitions {
  private readonly cache = new Map<string, CacheEntry>();

  constructor(@Inject(CATALOGUE) private readonly catalogue: CatalogueClient) {}

  async of(namespace: Namespace, id: string): Promise<internal.SignalDefinition> {
    const key = toKey({ namespace, id });
    const askedAt = performance.now();
    const cached = this.cache.get(key);
    if (cached && cached.expiresAt > askedAt) return cached.signal;
    const { signal, validMs } = await this.catalogue.getSignal({ namespace, id }, CALL);
    if (!signal) {
      throw new ServiceError('UNKNOWN_SIGNAL', `There is no signal ${JSON.stringify(id)}.`);
    }
    this.cache.set(key, { signal, expiresAt: askedAt + validMs });
    return signal;
  }
}
