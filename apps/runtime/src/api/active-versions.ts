import type { internal } from '@interlock/proto';
import { type Peer, ServiceError } from '@interlock/service';
import type { Plans, StoredPlan } from '../store/plans';

type Catalogue = Peer<typeof internal.CatalogueServiceService>;
type Hydrator = Peer<typeof internal.HydratorServiceService>;

const CALL = { safe: true, timeoutMs: 5000 };

/** A lease in use is renewed this long before it ends, so that steady traffic never waits for one. */
const RENEW_MS = 40;

/** `revision` is the catalogue's, when it gave this answer. */
type Active = internal.ActiveVersion & { readonly revision: number };

interface Lease {
  readonly active: Active;
  readonly until: number;
  isRenewing?: boolean;
}

interface Question {
  readonly routes: Set<string>;
  readonly answer: Promise<readonly Active[]>;
}

/**
 * Finds the plan that a start should get. A start that follows a finished `apply` must see it, so an
 * answer is reused only for the moment by which the catalogue delays the end of every `apply`. The
 * starts that arrive while one call is out share the next.
 */
export class ActiveVersions {
  private readonly leases = new Map<string, Lease>();
  private next?: Question;
  private asking: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly catalogue: Catalogue,
    private readonly hydrator: Hydrator,
    private readonly plans: Plans,
  ) {}

  /** A caller who expects a version may have seen it before its `apply` finished. */
  async of(routeId: string, expected: number): Promise<{ plan: StoredPlan; revision: number }> {
    const { planDigest, version, retired, revision } =
      this.leased(routeId, expected) ?? (await this.ask(routeId));
    if (retired) {
      const message = `The route ${routeId} is retired, and takes no new starts until a version of it is activated.`;
      throw new ServiceError('ROUTE_RETIRED', message);
    }
    const plan = await this.plans.get(planDigest, async () => {
      const { planJson } = await this.hydrator.getPlan({ routeId, version }, CALL);
      return planJson;
    });
    return { plan, revision };
  }

  private leased(routeId: string, expected: number): Active | undefined {
    const lease = this.leases.get(routeId);
    const left = (lease?.until ?? 0) - performance.now();
    if (!lease || left <= 0 || ![0, lease.active.version].includes(expected)) return undefined;
    if (left < RENEW_MS && !lease.isRenewing) {
      lease.isRenewing = true;
      // If this fails the lease runs out, and the next start meets the failure itself.
      this.ask(routeId).catch(() => undefined);
    }
    return lease.active;
  }

  private async ask(routeId: string): Promise<Active> {
    const question = (this.next ??= this.prepare());
    question.routes.add(routeId);
    const active = (await question.answer).find((route) => route.routeId === routeId);
    if (active) return active;
    throw new ServiceError('NOT_FOUND', `There is no route ${JSON.stringify(routeId)}.`);
  }

  private prepare(): Question {
    const routeIds = new Set<string>();
    const answer = this.asking.then(async () => {
      this.next = undefined;
      const askedAt = performance.now();
      const request = { routeIds: [...routeIds] };
      const { validMs, revision, ...reply } = await this.catalogue.getActiveVersions(request, CALL);
      const routes = reply.routes.map((route) => ({ ...route, revision }));
      for (const active of routes) {
        this.leases.set(active.routeId, { active, until: askedAt + validMs });
      }
      return routes;
    });
    this.asking = answer.catch(() => {});
    return { routes: routeIds, answer };
  }
}
