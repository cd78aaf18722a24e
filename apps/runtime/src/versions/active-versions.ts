import { routeRefOf } from '@interlock/messages';
import { type RouteRef, toKey } from '@interlock/namespaces';
import type { internal } from '@interlock/proto';
import {
  CATALOGUE,
  type CatalogueClient,
  HYDRATOR,
  type HydratorClient,
  ServiceError,
} from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { PlanStore, type StoredPlan } from '../store/plan-store';
import { isInShare } from './draw';

const CALL = { safe: true, timeoutMs: 5000 };

/** An entry in use is refreshed this long before it expires, so that steady traffic never waits for one. */
const REFRESH_MS = 40;

interface CacheEntry {
  readonly active: internal.ActiveVersion;
  /** The catalogue's revision when it gave this answer. */
  readonly revision: number;
  readonly expiresAt: number;
  isRefreshing?: boolean;
}

/** One call to the catalogue, for all the routes that are added before it leaves. By route key. */
interface LookupBatch {
  readonly routes: Map<string, RouteRef>;
  readonly answer: Promise<Map<string, CacheEntry>>;
}

export interface StartablePlans {
  /** The one that this start gets. */
  readonly plan: StoredPlan;
  /** The active version, and then the one that has a share. */
  readonly all: readonly StoredPlan[];
  readonly revision: number;
}

const takesNoStarts = (
  { id }: RouteRef,
  { neverActive, version }: internal.ActiveVersion,
): ServiceError =>
  neverActive
    ? new ServiceError(
        'VERSION_NOT_ACTIVE',
        `The route ${id} has no active version yet. \`interlock activate ${id} ${version}\` activates its latest.`,
      )
    : new ServiceError(
        'ROUTE_RETIRED',
        `The route ${id} is retired, and takes no new starts until a version of it is activated.`,
      );

export const noSuchRoute = (id: string): ServiceError =>
  new ServiceError('NOT_FOUND', `There is no route ${JSON.stringify(id)}.`);

/**
 * Finds the plan that a start should get. A start that follows a finished `apply` must see it. So an
 * answer is cached only for as long as the catalogue delays its reply to every `apply`. The starts
 * that arrive while one call to the catalogue is in flight share the next call.
 */
@Injectable()
export class ActiveVersions {
  private readonly cache = new Map<string, CacheEntry>();
  private nextBatch?: LookupBatch;
  private inFlight: Promise<unknown> = Promise.resolve();

  constructor(
    @Inject(CATALOGUE) private readonly catalogue: CatalogueClient,
    @Inject(HYDRATOR) private readonly hydrator: HydratorClient,
    @Inject(PlanStore) private readonly plans: PlanStore,
  ) {}

  /** The version that has a share if `expected` names it, and otherwise the active one. */
  async of(route: RouteRef, expected: number): Promise<{ plan: StoredPlan; revision: number }> {
    const { plan, revision } = await this.forStart(
      route,
      expected,
      ({ version }) => version === expected,
    );
    return { plan, revision };
  }

  /** Unless `expected` names a version, `key` decides which one a start gets during a rollout. */
  draw(route: RouteRef, expected: number, key: string | undefined): Promise<StartablePlans> {
    return this.forStart(route, expected, (rollout) =>
      expected === 0 ? isInShare(rollout, key) : rollout.version === expected,
    );
  }

  /** The active version and the one that has a share. A retired route has none. */
  async takingStarts(route: RouteRef): Promise<readonly StoredPlan[]> {
    const { active } = this.cached(route, 0) ?? (await this.lookUp(route));
    const versions = active.retired ? [] : [active, active.rollout];
    return Promise.all(versions.flatMap((each) => (each ? this.planOf(route, each) : [])));
  }

  /** Throws unless the route exists. It may be retired. */
  async requireRoute(route: RouteRef): Promise<void> {
    if (!this.cache.has(toKey(route))) await this.lookUp(route);
  }

  /** `expected` is a version or 0. The cache is skipped if it lacks that one, since an `apply` may be ending. */
  private async forStart(
    route: RouteRef,
    expected: number,
    isChosen: (rollout: internal.SharedVersion) => boolean,
  ): Promise<StartablePlans> {
    const { active, revision } = this.cached(route, expected) ?? (await this.lookUp(route));
    if (active.retired) throw takesNoStarts(route, active);
    const plan = await this.planOf(route, active);
    if (!active.rollout) return { plan, all: [plan], revision };
    const shared = await this.planOf(route, active.rollout);
    return { plan: isChosen(active.rollout) ? shared : plan, all: [plan, shared], revision };
  }

  private async planOf(
    route: RouteRef,
    { version, planDigest }: { version: number; planDigest: string },
  ): Promise<StoredPlan> {
    return this.plans.get(planDigest, async () => {
      const { planJson } = await this.hydrator.getPlan({ route: { ...route, version } }, CALL);
      return planJson;
    });
  }

  private cached(route: RouteRef, expected: number): CacheEntry | undefined {
    const entry = this.cache.get(toKey(route));
    const left = (entry?.expiresAt ?? 0) - performance.now();
    if (!entry || left <= 0) return undefined;
    if (![0, entry.active.version, entry.active.rollout?.version].includes(expected))
      return undefined;
    if (left < REFRESH_MS && !entry.isRefreshing) {
      entry.isRefreshing = true;
      // If this fails the entry expires, and the next start gets the error from its own call.
      this.lookUp(route).catch(() => undefined);
    }
    return entry;
  }

  private async lookUp(route: RouteRef): Promise<CacheEntry> {
    const batch = (this.nextBatch ??= this.newBatch());
    batch.routes.set(toKey(route), route);
    const entry = (await batch.answer).get(toKey(route));
    if (!entry) throw noSuchRoute(route.id);
    return entry;
  }

  private newBatch(): LookupBatch {
    const routes = new Map<string, RouteRef>();
    const answer = this.inFlight.then(async () => {
      this.nextBatch = undefined;
      const askedAt = performance.now();
      const reply = await this.catalogue.getActiveVersions({ routes: [...routes.values()] }, CALL);
      const entries = new Map<string, CacheEntry>();
      for (const active of reply.routes) {
        const key = toKey(routeRefOf(active.route));
        const entry = { active, revision: reply.revision, expiresAt: askedAt + reply.validMs };
        entries.set(key, entry);
        this.cache.set(key, entry);
      }
      return entries;
    });
    this.inFlight = answer.catch(() => {});
    return { routes, answer };
  }
}
