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

  /** `expected` is a version or 0. The cache is skipped if it has another, since an `apply` may be ending. */
  async of(route: RouteRef, expected: number): Promise<{ plan: StoredPlan; revision: number }> {
    const { active, revision } = this.cached(route, expected) ?? (await this.lookUp(route));
    const { planDigest, version, retired } = active;
    if (retired) {
      const message = `The route ${route.id} is retired, and takes no new starts until a version of it is activated.`;
      throw new ServiceError('ROUTE_RETIRED', message);
    }
    const plan = await this.plans.get(planDigest, async () => {
      const { planJson } = await this.hydrator.getPlan({ route: { ...route, version } }, CALL);
      return planJson;
    });
    return { plan, revision };
  }

  private cached(route: RouteRef, expected: number): CacheEntry | undefined {
    const entry = this.cache.get(toKey(route));
    const left = (entry?.expiresAt ?? 0) - performance.now();
    if (!entry || left <= 0 || ![0, entry.active.version].includes(expected)) return undefined;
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
