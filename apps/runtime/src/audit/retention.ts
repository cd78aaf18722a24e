import { log, SETTINGS } from '@interlock/service';
import type { Settings } from '@interlock/settings';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Clock } from '../clock/clock';
import { ErasureStore, type ExpiredRun } from '../store/erasure-store';
import { ALL_NAMESPACES } from '../store/scope';
import { UnsupportedData } from '../store/unsupported-data';
import { Poller } from '../worker/poller';
import { Erasures } from './erasures';

const BATCH = 100;
const AT_ONCE = 3;
const LONGEST_PAUSE_MS = 60_000;
const SHORTEST_PAUSE_MS = 500;

/** Erases the runs that ended longer ago than `audit.retention`. Every replica does this, which is harmless. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  private poller?: Poller;
  private cancelAlarm?: () => void;
  /** The last run of the previous batch. A run that cannot be erased yet is tried again in the next sweep. */
  private cursor?: ExpiredRun;

  constructor(
    @Inject(Clock) private readonly clock: Clock,
    @Inject(ErasureStore) private readonly store: ErasureStore,
    @Inject(Erasures) private readonly erasures: Erasures,
    @Inject(SETTINGS) private readonly settings: Pick<Settings, 'audit'>,
  ) {}

  onApplicationBootstrap(): void {
    const { retention } = this.settings.audit;
    if (retention === undefined) return;
    this.poller = new Poller('erasing expired runs', () => this.sweep(retention));
    this.poller.trigger();
  }

  async stop(): Promise<void> {
    await this.poller?.stop();
    this.cancelAlarm?.();
  }

  private async sweep(retentionMs: number): Promise<boolean> {
    const now = this.clock.now();
    this.cancelAlarm?.();
    try {
      return await this.eraseBatch(new Date(now - retentionMs));
    } finally {
      const pauseMs = Math.max(SHORTEST_PAUSE_MS, Math.min(LONGEST_PAUSE_MS, retentionMs / 2));
      this.cancelAlarm = this.clock.setAlarm(now + pauseMs, () => this.poller?.trigger());
    }
  }

  /** Resolves to whether there may be more. */
  private async eraseBatch(endedBefore: Date): Promise<boolean> {
    const expired = await this.store.readExpired(endedBefore, this.cursor, BATCH);
    this.cursor = expired.length === BATCH ? expired.at(-1) : undefined;
    const obstacles = await pLimit(AT_ONCE).map(expired, ({ id }) =>
      this.erasures.eraseFamily(ALL_NAMESPACES, id, 'retention').catch((error: unknown) => {
        if (!(error instanceof UnsupportedData)) throw error;
        return id;
      }),
    );
    const runs = obstacles.filter((obstacle) => obstacle === undefined).length;
    if (runs > 0) log.info({ runs }, 'erased runs that were past their retention');
    return this.cursor !== undefined;
  }
}
