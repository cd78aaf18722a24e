import type { Workflow } from '@interlock/plan';
import type { internal } from '@interlock/proto';
import type { Peer } from '@interlock/service';
import { LRUCache } from 'lru-cache';

type Hydrator = Peer<typeof internal.HydratorServiceService>;

const CALL = { safe: true, timeoutMs: 15_000 };

/** The hydrator's settings bear on an answer too, and they change with no new revision. */
const CACHE_MS = 60_000;

/** Asks the hydrator how the plans of runs stand with today's controls. */
export class Standings {
  private readonly cache = new LRUCache<string, internal.Standing, Workflow>({
    max: 10_000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    allowStaleOnFetchRejection: true,
    fetchMethod: (_key, _stale, { context }) => this.now(context),
  });

  constructor(private readonly hydrator: Hydrator) {}

  async now({ route: routeId, version }: Workflow): Promise<internal.Standing> {
    const [standing] = await this.judge([{ routeId, version }]);
    if (!standing) throw new Error(`the hydrator did not judge version ${version} of ${routeId}`);
    return standing;
  }

  /** An answer that is no older than this revision of the catalogue. */
  async at(revision: number, workflow: Workflow): Promise<internal.Standing> {
    const key = `${revision} ${workflow.version} ${workflow.route}`;
    // When a fetch fails with nothing older to give, the cache hides why. Asking again tells us.
    return (await this.cache.fetch(key, { context: workflow })) ?? this.now(workflow);
  }

  async judge(
    versions: internal.VersionId[],
    tightening?: internal.Tightening,
  ): Promise<internal.Standing[]> {
    return (await this.hydrator.judgeVersions({ versions, tightening }, CALL)).standings;
  }

  /** Why no run of this workflow may be resumed. Any caller may read it, so it quotes no rule. */
  async resumeProblem(workflow: Workflow): Promise<string | undefined> {
    const { lacks } = await this.now(workflow);
    if (lacks.length === 0) return undefined;
    const version = `version ${workflow.version} of ${workflow.route}`;
    return `${version} does not keep today's controls of ${lacks.join(', ')}; start a new run instead`;
  }
}
