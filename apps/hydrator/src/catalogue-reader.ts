import {
  type Document,
  type Published,
  type PublishedDocument,
  readStoredDocument,
  type RouteVersion,
  type VersionId,
} from '@interlock/definitions';
import type { internal } from '@interlock/proto';
import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { fromStored } from './stored-route';
import { CATALOGUE, type Catalogue } from './tokens';

export interface Snapshot extends Omit<Published, 'versions'> {
  readonly revision: number;
  readonly activeValidMs: number;
}

const MIB = 2 ** 20;
const FETCHES_AT_ONCE = 16;

/** Reads the catalogue. Versions never change, so each is fetched and parsed once. */
@Injectable()
export class CatalogueReader {
  private readonly parsed = new LRUCache<string, Document>({ maxSize: 4 * MIB });
  private readonly versions = new LRUCache<
    string,
    internal.RouteVersion,
    internal.GetRouteVersionRequest
  >({
    maxSize: 64 * MIB,
    sizeCalculation: (stored) =>
      stored.planJson.length + stored.reportJson.length + stored.sourcesJson.length,
    // An entry that is evicted while it is being fetched must still reach its caller.
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) =>
      this.catalogue.getRouteVersion(context, { safe: true }),
  });

  constructor(@Inject(CATALOGUE) private readonly catalogue: Catalogue) {}

  version({ routeId, version }: internal.GetRouteVersionRequest): Promise<internal.RouteVersion> {
    return this.versions.forceFetch(`${version} ${routeId}`, { context: { routeId, version } });
  }

  plans(ids: readonly VersionId[]): Promise<RouteVersion[]> {
    return pLimit(FETCHES_AT_ONCE).map(ids, async (id) => fromStored(await this.version(id)));
  }

  async snapshot(): Promise<Snapshot> {
    const { documents, ...snapshot } = await this.catalogue.getSnapshot({}, { safe: true });
    return { ...snapshot, documents: documents.map((stored) => this.onDemand(stored)) };
  }

  /** Most of a large catalogue has no part in any one apply, so only what is looked at is parsed. */
  private onDemand({
    kind,
    id,
    version,
    digest,
    text,
  }: internal.DocumentVersion): PublishedDocument {
    const path = `${kind} ${id} (published version ${version})`;
    let document = this.parsed.get(path);
    const read = (): Document => {
      if (document) return document;
      document = readStoredDocument({ path, text });
      this.parsed.set(path, document, { size: text.length });
      return document;
    };
    return {
      kind: kind as Document['kind'],
      id,
      version,
      digest,
      get content() {
        return read().content;
      },
      get written() {
        return read().written;
      },
      get place() {
        return read().place;
      },
    };
  }
}
