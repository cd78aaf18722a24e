import { once } from 'node:events';
import { hasEnded } from '@interlock/interpreter';
import { log, SETTINGS } from '@interlock/service';
import type { Settings } from '@interlock/settings';
import { Inject, Injectable } from '@nestjs/common';
import type { RunSnapshot } from '../runs/run-snapshot';
import type { NamespaceScope } from '../store/scope';
import type { RunCommand } from './command';
import { DriverServices } from './driver-services';
import { type DriverHost, RunDriver } from './run-driver';

/** After the drain timeout, aborted calls get this long to have their outcomes recorded. */
const ABORT_GRACE_MS = 3000;

/** The drivers of the runs that this replica is changing. */
@Injectable()
export class RunDrivers implements DriverHost {
  private readonly drivers = new Map<string, RunDriver>();
  private onIdle = (): void => {};

  constructor(
    @Inject(DriverServices) private readonly services: DriverServices,
    @Inject(SETTINGS) private readonly settings: Pick<Settings, 'runtime'>,
  ) {}

  find(runId: string): RunDriver | undefined {
    return this.drivers.get(runId);
  }

  all(): Iterable<RunDriver> {
    return this.drivers.values();
  }

  /** A driver is removed when its last task ends, so the caller must give it a task at once. */
  findOrCreate(runId: string): RunDriver {
    let driver = this.drivers.get(runId);
    if (!driver) this.drivers.set(runId, (driver = new RunDriver(runId, this.services, this)));
    return driver;
  }

  submit(scope: NamespaceScope, runId: string, command: RunCommand): Promise<RunSnapshot> {
    return this.findOrCreate(runId).submit(scope, command);
  }

  remove({ runId, snapshot }: RunDriver): void {
    const { reader } = this.services;
    this.drivers.delete(runId);
    if (snapshot && !hasEnded(snapshot.run)) reader.keep(snapshot);
    else reader.forget(runId);
    if (this.drivers.size === 0) this.onIdle();
  }

  /** Sends nothing new, records each outcome that arrives in time, and queues every run for another replica. */
  async drain(): Promise<void> {
    this.services.admission.isDraining = true;
    for (const driver of this.drivers.values()) driver.wake();
    if (await this.idleWithin(this.settings.runtime.drain_timeout)) return;
    log.warn({ runs: this.drivers.size }, 'aborting the calls that outlasted the drain time');
    for (const driver of this.drivers.values()) driver.abortCalls();
    await this.idleWithin(ABORT_GRACE_MS);
  }

  /** Resolves to whether the last driver was removed in time. */
  async idleWithin(ms: number): Promise<boolean> {
    if (this.drivers.size === 0) return true;
    const idle = new Promise<boolean>((resolve) => (this.onIdle = () => resolve(true)));
    return Promise.race([idle, once(AbortSignal.timeout(ms), 'abort').then(() => false)]);
  }
}
