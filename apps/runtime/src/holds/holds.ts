import { isDeepStrictEqual } from 'node:util';
import type { Namespace } from '@interlock/namespaces';
import { whilePostgresRestarts } from '@interlock/postgres';
import { log, SETTINGS } from '@interlock/service';
import type { Settings } from '@interlock/settings';
import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock } from '../clock/clock';
import type { Hold } from '../store/hold-store';
import { type Identity, type IdentityReading, IdentityStore } from '../store/identity-store';
import { PlanStore } from '../store/plan-store';
import type { RunRow } from '../store/run-row';
import { restoreCause } from './restore-cause';

const NONE: readonly Hold[] = [];

export const isStanding = ({ liftedAt }: Hold): boolean => liftedAt === null;

export const covers = ({ lastRun, laterRuns }: Hold, runId: string): boolean =>
  (lastRun !== null && runId <= lastRun) || laterRuns.includes(runId);

/** Finds out that the database was restored, and knows the holds that followed, as of the last check. */
@Injectable()
export class Holds implements OnModuleInit {
  /** When the latest restore was found, or 0. A commit is stored only if it was built knowing this. */
  restoredAt = 0;
  /** Oldest first. */
  all = NONE;
  private lastCheck: Promise<unknown> = Promise.resolve();
  private nextCheck?: Promise<void>;

  constructor(
    @Inject(Clock) private readonly clock: Clock,
    @Inject(IdentityStore) private readonly identity: IdentityStore,
    @Inject(PlanStore) private readonly plans: PlanStore,
    @Inject(SETTINGS) private readonly settings: Pick<Settings, 'database' | 'namespaces'>,
  ) {}

  onModuleInit(): Promise<void> {
    return whilePostgresRestarts(() => this.check());
  }

  /** Callers share a check, but never one that has begun already. */
  check(): Promise<void> {
    if (!this.nextCheck) {
      this.nextCheck = this.lastCheck.then(() => {
        this.nextCheck = undefined;
        return this.read();
      });
      this.lastCheck = this.nextCheck.catch(() => {});
    }
    return this.nextCheck;
  }

  latest(namespace: Namespace): Hold | undefined {
    return this.all.findLast((hold) => hold.namespace === namespace);
  }

  /** The holds of the restores that this run was stored in, lifted or not. */
  of({ id, route }: Pick<RunRow, 'id' | 'route'>): readonly Hold[] {
    if (this.all.length === 0) return NONE;
    return this.all.filter((hold) => hold.namespace === route.namespace && covers(hold, id));
  }

  private async read(): Promise<void> {
    for (;;) {
      const reading = await this.identity.read();
      const { stored, actual } = reading;
      if (!actual || isDeepStrictEqual(stored, actual)) {
        if (reading.restoredAt !== this.restoredAt) await this.plans.storeCached();
        this.restoredAt = reading.restoredAt;
        this.all = reading.holds;
        return;
      }
      await this.accept(reading, actual);
    }
  }

  private async accept(reading: IdentityReading, actual: Identity): Promise<void> {
    const cause = restoreCause(reading, actual);
    const isSafe = cause === 'promotion' && this.settings.database.failover === 'synchronous';
    if (!cause || isSafe) {
      await this.identity.accept(actual);
      if (isSafe) log.info('a synchronous standby was promoted, so nothing is held');
      return;
    }
    const foundAt = Math.max(Math.ceil(this.clock.now()), reading.restoredAt + 1);
    const namespaces = Object.keys(this.settings.namespaces);
    if (await this.identity.accept(actual, { foundAt, cause, namespaces })) {
      log.error({ cause }, 'the database was restored, so the writes of its runs are held');
    }
  }
}
