import { randomInt } from 'node:crypto';
import type { RunView } from '@interlock/api';
import { businessKeys, hasEnded } from '@interlock/interpreter';
import { log } from '@interlock/service';
import {
  type BeforeApplicationShutdown,
  Inject,
  Injectable,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import { loadIntact } from '../driver/load-intact';
import { RunReader } from '../runs/run-reader';
import { filingFor, filingOf, keyColumns } from '../store/filing';
import type { RunRow } from '../store/run-row';
import { RunRows } from '../store/run-rows';
import { RunSummaries } from '../store/run-summaries';
import { ALL_NAMESPACES } from '../store/scope';
import { type RunToFile, UnfiledRuns } from '../store/unfiled-runs';
import { UnsupportedData } from '../store/unsupported-data';
import { Poller } from './poller';

const BATCH = 100;
/** A replica takes one of this many batches at random, so that replicas seldom do the same work. */
const CHOICES = 16;
/** A batch ends after this long, and the pause follows. So filing takes a third of the time at most. */
const WORK_MS = 50;
const PAUSE_MS = 100;

/**
 * Gives keys and groups to the runs that were stored before there were any. Its progress is in the
 * runs' own rows, so any replica can stop or join at any time.
 */
@Injectable()
export class RunFiler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly poller = new Poller('filing earlier runs', () => this.fileSome(), PAUSE_MS);
  /** A later release wrote to these, and will file them. */
  private readonly unsupported: string[] = [];
  private hasBegun = false;

  constructor(
    @Inject(UnfiledRuns) private readonly unfiled: UnfiledRuns,
    @Inject(RunRows) private readonly rows: RunRows,
    @Inject(RunSummaries) private readonly summaries: RunSummaries,
    @Inject(RunReader) private readonly reader: RunReader,
  ) {}

  onApplicationBootstrap(): void {
    this.poller.trigger();
  }

  beforeApplicationShutdown(): void {
    void this.poller.stop();
  }

  private async fileSome(): Promise<void> {
    const ids = await this.unfiled.read(this.unsupported, BATCH * CHOICES);
    if (ids.length === 0) {
      if (this.hasBegun) log.info('earlier runs are indexed for search');
      return void this.poller.stop();
    }
    if (!this.hasBegun) log.info('indexing earlier runs for search');
    this.hasBegun = true;
    const first = BATCH * randomInt(Math.ceil(ids.length / BATCH));
    const rows = await this.rows.readMany(ALL_NAMESPACES, ids.slice(first, first + BATCH));
    const end = performance.now() + WORK_MS;
    const runs: RunToFile[] = [];
    for (const row of rows.values()) {
      try {
        const run = (await this.fromHistory(row)) ?? (await this.fromRow(row));
        if (run) runs.push(run);
      } catch (error) {
        if (!(error instanceof UnsupportedData)) throw error;
        this.unsupported.push(row.id);
      }
      if (performance.now() > end) break;
    }
    await this.unfiled.file(runs);
  }

  private async fromHistory(row: RunRow): Promise<RunToFile | undefined> {
    const { id, revision, route, sealed } = row;
    const snapshot = await loadIntact(this.reader, row);
    // Without the notes that were erased, a run's events may no longer lead to the end that it reached.
    if (!snapshot || (sealed && !hasEnded(snapshot.run))) return undefined;
    const { run } = snapshot;
    const { workflow } = snapshot.plan.plan;
    const keys = keyColumns(businessKeys(workflow, run));
    return {
      id,
      revision,
      keys,
      isPrivate: run.private,
      ...filingOf(route, workflow.version, run),
    };
  }

  private async fromRow(row: RunRow): Promise<RunToFile | undefined> {
    const summary = await this.summaries.of(row);
    if (!summary) return undefined;
    const { error } = JSON.parse(summary.remains ?? '{}') as Partial<RunView>;
    const filing = filingFor({ ...summary, error_code: error?.code });
    return { id: row.id, revision: row.revision, keys: {}, ...filing };
  }
}
