import { quoted } from '@interlock/text';
import { ofKind } from '../documents/document';
import type { Reading } from '../documents/read-documents';
import type { CheckedRoute } from '../hydration';
import type { Problems } from '../problems';
import type { Numbering, RouteHead, VersionId } from './published';

const isRolledBackOrRetired = (
  head: RouteHead | undefined,
  numbering: Numbering,
): head is RouteHead =>
  head !== undefined &&
  (head.retired ||
    head.activeVersion !== numbering.latestVersion({ kind: 'route', id: head.routeId }));

/**
 * The new versions that become active. A rollback or a retirement ends only when someone edits the
 * route's documents, so a version that is merely compiled again leaves it as it is.
 */
export function activationsOf(
  routes: readonly CheckedRoute[],
  heads: ReadonlyMap<string, RouteHead>,
  numbering: Numbering,
): VersionId[] {
  return routes.flatMap(({ id, plan: { workflow } }) => {
    if (workflow.version === numbering.latestVersion({ kind: 'route', id })) return [];
    if (isRolledBackOrRetired(heads.get(id), numbering) && numbering.isRecompiled(id)) return [];
    return { routeId: id, version: workflow.version };
  });
}

/**
 * Warns of each route in the files that will not be the active version, or that starts a retired
 * child. `heads` are the routes as they will be after the apply.
 */
export function warnOfInactive(
  { documents }: Reading,
  routes: readonly CheckedRoute[],
  heads: ReadonlyMap<string, Pick<RouteHead, 'activeVersion' | 'retired'>>,
  problems: Problems,
): void {
  const plans = new Map(routes.map(({ id, plan }) => [id, plan]));
  for (const { id, place } of ofKind(documents, 'route')) {
    const [plan, head] = [plans.get(id), heads.get(id)];
    if (!plan || !head) continue;
    const { version } = plan.workflow;
    const command = `\`interlock activate ${id} ${version}\``;
    if (head.retired) {
      const message = `route ${quoted(id)} is retired and stays so; ${command} brings it back`;
      problems.warning(place, 'RETIRED', message);
    } else if (head.activeVersion !== version) {
      const message = `this is version ${version} of route ${quoted(id)}, but version ${head.activeVersion} was activated and stays active until ${command}`;
      problems.warning(place, 'NOT_ACTIVE', message);
    } else {
      for (const { route } of plan.children.filter(({ route }) => heads.get(route)?.retired)) {
        const message = `route ${quoted(route)} is retired, but ${quoted(id)} still starts it as a child`;
        problems.warning(place, 'CHILD_RETIRED', message);
      }
    }
  }
}

/** An edit to a shared document can end a route's rollback or retirement, which is easy to miss. */
export function warnOfReactivated(
  { documents }: Reading,
  activate: readonly VersionId[],
  heads: ReadonlyMap<string, RouteHead>,
  numbering: Numbering,
  problems: Problems,
): void {
  const versions = new Map(activate.map(({ routeId, version }) => [routeId, version]));
  for (const { id, place } of ofKind(documents, 'route')) {
    const [head, version] = [heads.get(id), versions.get(id)];
    if (!version || !isRolledBackOrRetired(head, numbering)) continue;
    const was = head.retired ? 'retired' : `rolled back to version ${head.activeVersion}`;
    const message = `route ${quoted(id)} was ${was}, but its documents changed, so version ${version} becomes active`;
    problems.warning(place, 'ACTIVE_AGAIN', message);
  }
}
