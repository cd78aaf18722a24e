// A new or tighter control binds the routes that are already active.
import { quoted } from '@interlock/text';
import { ofKind } from '../documents/document';
import type { Reading } from '../documents/read-documents';
import type { Problems } from '../problems';
import type { Breach, Judge } from './judge';
import type { Numbering, RouteHead } from './published';

export interface BreakingRoute {
  readonly route: string;
  readonly version: number;
  /** The first way in which it breaks the controls. */
  readonly breach: Breach;
}

/** The routes whose active version does not keep the controls of `owners`, in the alphabet's order. */
export function routesBreaking(
  owners: readonly string[],
  heads: readonly RouteHead[],
  numbering: Numbering,
  judge: Judge,
): BreakingRoute[] {
  if (owners.length === 0) return [];
  return heads
    .flatMap(({ routeId: route, activeVersion: version }) => {
      const stored = numbering.stored(route, version);
      if (!stored) throw new Error(`version ${version} of route ${route} was not fetched`);
      const breach = judge.breaches(stored).find(({ owner }) => owners.includes(owner));
      return breach ? { route, version, breach } : [];
    })
    .sort((a, b) => (a.route < b.route ? -1 : 1));
}

/** Each error stands at the control, or else at the first document: only these files can be shown. */
export function refuseBreaking(
  breaking: readonly BreakingRoute[],
  { documents }: Reading,
  problems: Problems,
): void {
  const places = new Map(
    ofKind(documents, 'capability').map(({ id, place }) => [id, place.at('controls')]),
  );
  for (const { route, version, breach } of breaking) {
    const place = places.get(breach.owner) ?? documents[0]?.place ?? breach.location;
    const message = `the active route ${quoted(route)} (version ${version}) would not keep the controls of ${quoted(breach.owner)}: ${breach.message}`;
    problems.error(place, 'CONTROL_NOT_KEPT', message);
  }
}
