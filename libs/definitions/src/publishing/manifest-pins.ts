// What changes in a publication when a manifest pins an earlier version of a capability.
import { planWeakenings } from '../controls/weakenings';
import { type Document, keyOf, ofKind } from '../documents/document';
import { pinnedVersions } from '../documents/manifest';
import type { Reading } from '../documents/read-documents';
import type { CheckedRoute } from '../hydration';
import type { KnownSettings } from '../settings';
import { type Pin, pinKey, type Published } from './published';

/** The versions of documents, other than the latest, that a publication of `reading` may need. */
export function neededDocuments(
  reading: Reading,
  { documents }: Pick<Published, 'documents'>,
): Pin[] {
  const latest = new Map(documents.map((document) => [keyOf(document), document.version]));
  const pins = pinnedVersions(ofKind([...reading.documents, ...documents], 'manifest'));
  const earlier = pins.filter((pin) => pin.version < (latest.get(keyOf(pin)) ?? 0));
  return [...new Map(earlier.map((pin) => [pinKey(pin), pin])).values()];
}

/** Those of a route's pins that its manifests did not ask for by version. */
export function floatingPins(pins: readonly Pin[], { documents }: Published): Pin[] {
  const own = new Set(pins.map(pinKey));
  const manifests = documents.filter((each) => each.kind === 'manifest' && own.has(pinKey(each)));
  const fixed = new Set(pinnedVersions(manifests).map(pinKey));
  return pins.filter((pin) => !fixed.has(pinKey(pin)));
}

/** A pin must not bring back an effect that has since been made more cautious. */
export function pinWeakenings(
  routes: readonly CheckedRoute[],
  reading: Reading,
  published: Published,
  { sameServices }: KnownSettings,
): string[] {
  const all: Document[] = [...published.documents, ...reading.documents];
  const today = [...new Map(all.map((document) => [keyOf(document), document])).values()];
  const fixed = new Set(pinnedVersions(ofKind(today, 'manifest')).map(pinKey));
  return routes
    .filter(({ pins }) => pins.some((pin) => fixed.has(pinKey(pin))))
    .flatMap(({ plan }) => planWeakenings(plan, today, sameServices));
}
