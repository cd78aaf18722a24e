import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Clock } from '../clock/clock';
import { RunDrivers } from '../driver/run-drivers';
import type { RunRow } from '../store/run-row';
import { RunRows } from '../store/run-rows';

const POLL_MS = 400;

/**
 * Tells a driver when another replica has changed its leased run, as a cancel during a long call does.
 * A run that has just committed is skipped, since a commit would have found such a change.
 */
@Injectable()
export class LeasedRunPoller implements OnApplicationBootstrap {
  private isPolling = false;

  constructor(
    @Inject(Clock) private readonly clock: Clock,
    @Inject(RunRows) private readonly rows: RunRows,
    @Inject(RunDrivers) private readonly drivers: RunDrivers,
  ) {}

  onApplicationBootstrap(): void {
    setInterval(() => void this.poll(), POLL_MS).unref();
  }

  private async poll(): Promise<void> {
    const quietSince = this.clock.now() - POLL_MS;
    const quiet: RunRow[] = [];
    for (const { lease, snapshot } of this.drivers.all()) {
      if (lease && snapshot && snapshot.at < quietSince) quiet.push(snapshot.row);
    }
    if (quiet.length === 0 || this.isPolling) return;
    this.isPolling = true;
    const versions = await this.rows.readVersions(quiet).catch(() => []);
    this.isPolling = false;
    for (const version of versions) this.drivers.find(version.id)?.reloadIfChanged(version);
  }
}
