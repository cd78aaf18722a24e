import type { internal } from '@interlock/proto';
import { type Peer, ServiceError } from '@interlock/service';
import type { Plans, StoredPlan } from '../store/plans';

type Catalogue = Peer<typeof internal.CatalogueServiceService>;
type Hydrator = Peer<typeof internal.HydratorServiceService>;

const CALL = { safe: true, timeoutMs: 5000 };

interface Question {
  readonly routes: Set<string>;
  readonly answer: Promise<readonly internal.ActiveVersion[]>;
}

/**
 * Finds the plan that a start should get. A start that follows a finished `apply` must see it, so
 * no answer is reused; the starts that arrive while one call is out share the next.
 */
export class ActiveVersions {
  private next?: Question;
  private asking: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly catalogue: Catalogue,
    private readonly hydrator: Hydrator,
    private readonly plans: Plans,
  ) {}

  async planOf(routeId: string): Promise<StoredPlan> {
    const question = (this.next ??= this.prepare());
    question.routes.add(routeId);
    const active = (await question.answer).find((route) => route.routeId === routeId);
    if (!active)
      throw new ServiceError('NOT_FOUND', `There is no route ${JSON.stringify(routeId)}.`);
    return this.plans.get(active.planDigest, async () => {
      const { planJson } = await this.hydrator.getPlan({ routeId, version: active.version }, CALL);
      return planJson;
    });
  }

  private prepare(): Question {
    const routes = new Set<string>();
    const answer = this.asking.then(async () => {
      this.next = undefined;
      return (await this.catalogue.getActiveVersions({ routeIds: [...routes] }, CALL)).routes;
    });
    this.asking = answer.catch(() => {});
    return { routes, answer };
  }
}
