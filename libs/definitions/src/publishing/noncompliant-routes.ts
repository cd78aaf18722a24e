// A new or stricter control also applies to the routes that are already active.
import { quoted } from '@interlock/text';
import { ofKind } from '../documents/document';
import type { Reading } from '../documents/read-documents';
import type { Problems } from '../problems';
import type { UnmetControl, ComplianceChecker } from './compliance-checker';
import type { Numbering, RouteHead } from './published';

export interface NoncompliantRoute {
  readonly route: string;
  readonly version: number;
  /** The first way in which it breaks the controls. */
  readonly unmet: UnmetControl;
}

/** The routes whose active version does not satisfy the controls of `owners`, sorted by id. */
export function noncompliantRoutes(
  owners: readonly string[],
  heads: readonly RouteHead[],
  numbering: Numbering,
  checker: ComplianceChecker,
): NoncompliantRoute[] {
  if (owners.length === 0) return [];
  return heads
    .flatMap(({ routeId: route, activeVersion: version }) => {
      const stored = numbering.stored(route, version);
      if (!stored) throw new Error(`version ${version} of route ${route} was not fetched`);
      const unmet = checker.unmetControls(stored).find(({ owner }) => owners.includes(owner));
      return unmet ? { route, version, unmet } : [];
    })
    .sort((a, b) => (a.route < b.route ? -1 : 1));
}

/** Each error points at the control, or else at the first document, as the caller has only these files. */
export function reportNoncompliant(
  noncompliant: readonly NoncompliantRoute[],
  { documents }: Reading,
  problems: Problems,
): void {
  const places = new Map(
    ofKind(documents, 'capability').map(({ id, place }) => [id, place.at('controls')]),
  );
  for (const { route, version, unmet } of noncompliant) {
    const place = places.get(unmet.owner) ?? documents[0]?.place ?? unmet.location;
    const message = `the active route ${quoted(route)} (version ${version}) would not keep the controls of ${quoted(unmet.owner)}: ${unmet.message}`;
    problems.error(place, 'CONTROL_NOT_KEPT', message);
  }
}
