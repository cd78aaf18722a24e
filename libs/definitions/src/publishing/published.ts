import type { Plan } from '@interlock/plan';
import type { Sources } from '../controls/prover';
import { type Document, keyOf } from '../documents/document';
import { contentDigest } from './content-digest';

export interface Pin {
  readonly kind: string;
  readonly id: string;
  readonly version: number;
}

export interface PublishedDocument extends Document {
  readonly version: number;
  readonly digest: string;
}

export interface RouteHead {
  readonly routeId: string;
  readonly activeVersion: number;
  readonly activePins: readonly Pin[];
  readonly latestPins: readonly Pin[];
}

export interface RouteVersion {
  readonly plan: Plan;
  /** The route's own document and all that it refers to, through its children too. */
  readonly pins: readonly Pin[];
  readonly sources: Sources;
}

/** The catalogue at one moment. */
export interface Published {
  /** The latest version of each. */
  readonly documents: readonly PublishedDocument[];
  readonly routes: readonly RouteHead[];
  /** At least the versions that `childVersions` asks for. */
  readonly versions: readonly RouteVersion[];
}

export const pinKey = (pin: Pin): string => `${keyOf(pin)} ${pin.version}`;

/** Gives documents the version numbers that they have, or would have once published. */
export class Numbering {
  private readonly latest: Map<string, PublishedDocument>;
  private readonly numbers = new Map<Document, number>();
  private readonly heads: Map<string, RouteHead>;

  constructor(private readonly published: Published) {
    this.latest = new Map(published.documents.map((document) => [keyOf(document), document]));
    this.heads = new Map(published.routes.map((head) => [head.routeId, head]));
    for (const document of published.documents) this.numbers.set(document, document.version);
  }

  latestVersion(document: Pick<Pin, 'kind' | 'id'>): number {
    return this.latest.get(keyOf(document))?.version ?? 0;
  }

  activeVersion(route: string): number {
    return this.heads.get(route)?.activeVersion ?? 0;
  }

  pinOf(document: Document): Pin {
    const version = this.numbers.get(document) ?? this.number(document, false);
    return { kind: document.kind, id: document.id, version };
  }

  /** A route also gets a new version when anything that it pins has. */
  pinRoute(route: Document<'route'>, pins: readonly Pin[]): Pin {
    const before = new Set(this.heads.get(route.id)?.latestPins.map(pinKey));
    const isSame = before.size === pins.length + 1 && pins.every((pin) => before.has(pinKey(pin)));
    return { kind: route.kind, id: route.id, version: this.number(route, !isSame) };
  }

  stored(route: string, version: number): RouteVersion | undefined {
    return this.published.versions.find(
      ({ plan: { workflow } }) => workflow.route === route && workflow.version === version,
    );
  }

  private number(document: Document, pinsChanged: boolean): number {
    const latest = this.latest.get(keyOf(document));
    const isSame = latest && !pinsChanged && latest.digest === contentDigest(document);
    const version = this.latestVersion(document) + (isSame ? 0 : 1);
    this.numbers.set(document, version);
    return version;
  }
}
