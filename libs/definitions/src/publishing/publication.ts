import { quoted } from '@interlock/text';
import { Prover } from '../controls/prover';
import { planWeakenings, weakenings } from '../controls/weakenings';
import { type Document, keyOf, ofKind } from '../documents/document';
import type { Reading } from '../documents/read-documents';
import { type CheckedRoute, Hydration } from '../hydration';
import { type Problem, Problems } from '../problems';
import type { KnownSettings } from '../settings';
import { writeYaml } from '../yaml/write-yaml';
import { contentDigest } from './content-digest';
import type { Pin, Published, RouteVersion } from './published';

export interface Change extends Pin {
  readonly change: 'created' | 'updated' | 'unchanged';
}

export interface Verdict {
  /** No problem is an error. */
  readonly ok: boolean;
  readonly problems: Problem[];
  /** What only a control owner may do, a sentence for each. */
  readonly weakenings: string[];
}

/** All that an apply would do. Only a verdict that is `ok` comes with changes. */
export interface Publication extends Verdict {
  readonly changes: Change[];
  /** The new versions of documents. */
  readonly documents: (Pin & { readonly digest: string; readonly text: string })[];
  /** The new versions of routes. */
  readonly routes: CheckedRoute[];
  readonly behind: string[];
}

/** The stored route versions that a publication of `reading` may need as children. */
export function childVersions(
  reading: Reading,
  { documents, routes }: Omit<Published, 'versions'>,
): { routeId: string; version: number }[] {
  const capabilities = ofKind([...reading.documents, ...documents], 'capability');
  const started = new Set(capabilities.map(({ content }) => content.invoke.route_id));
  const applied = new Set(ofKind(reading.documents, 'route').map(({ id }) => id));
  const latest = new Map(documents.map((document) => [keyOf(document), document.version]));
  return routes
    .filter(({ routeId }) => started.has(routeId))
    .map(({ routeId, activeVersion }) => ({
      routeId,
      version:
        (applied.has(routeId) && latest.get(keyOf({ kind: 'route', id: routeId }))) ||
        activeVersion,
    }));
}

/** The routes outside an apply whose active version pins an older version of something in it. */
function routesBehind(changes: readonly Change[], { routes }: Published): string[] {
  const versions = new Map(changes.map((change) => [keyOf(change), change.version]));
  return routes
    .filter(({ routeId }) => !versions.has(keyOf({ kind: 'route', id: routeId })))
    .filter(({ activePins }) =>
      activePins.some((pin) => pin.version < (versions.get(keyOf(pin)) ?? 0)),
    )
    .map(({ routeId }) => routeId)
    .sort();
}

export function preparePublication(
  reading: Reading,
  settings: KnownSettings,
  published: Published,
): Publication {
  const { problems, numbering, routes } = new Hydration(reading, settings, { published });
  const ok = problems.errorCount === 0;
  const applied = ok ? reading.documents : [];
  const changeOf = (document: Document): Change => {
    const pin = numbering.pinOf(document);
    if (pin.version === numbering.latestVersion(pin)) return { ...pin, change: 'unchanged' };
    return { ...pin, change: pin.version === 1 ? 'created' : 'updated' };
  };
  const changed = applied.filter((document) => changeOf(document).change !== 'unchanged');
  const newRoutes = new Set(ofKind(changed, 'route').map(({ id }) => id));

  for (const { id, place } of ofKind(applied, 'route')) {
    const [active, latest] = [
      numbering.activeVersion(id),
      numbering.latestVersion({ kind: 'route', id }),
    ];
    if (newRoutes.has(id) || active === latest) continue;
    const message = `this is version ${latest} of route ${quoted(id)}, but version ${active} was activated and stays active`;
    problems.warning(place, 'NOT_ACTIVE', message);
  }
  const changes = applied.map(changeOf);
  return {
    ok,
    problems: problems.list(),
    weakenings: weakenings(changed, published.documents),
    changes,
    documents: changed.map((document) => ({
      ...numbering.pinOf(document),
      digest: contentDigest(document),
      text: writeYaml(document.written),
    })),
    routes: routes.filter(({ id }) => newRoutes.has(id)),
    behind: routesBehind(changes, published),
  };
}

/** Whether a stored version may become active, given the controls and effects of today. */
export function judgeActivation(
  { plan, sources }: RouteVersion,
  today: readonly Document[],
): Verdict {
  const problems = new Problems();
  new Prover(ofKind(today, 'capability').map(({ content }) => content)).prove(
    plan,
    sources,
    problems,
  );
  return {
    ok: problems.errorCount === 0,
    problems: problems.list(),
    weakenings: planWeakenings(plan, today),
  };
}
