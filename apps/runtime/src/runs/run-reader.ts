import { linkHash } from '@interlock/history';
import type { Moment } from '@interlock/interpreter';
import { mayInheritPrivacy, startedPrivately } from '@interlock/migrations';
import { LRUCache } from 'lru-cache';
import type { Database } from '../store/database';
import type { Plans } from '../store/plans';
import { readPages, type StoredLink } from '../store/read-events';
import { readRow, type RunRow } from '../store/run-row';
import { momentReader } from './moments';
import { bytesOf, type Snapshot } from './snapshot';

const CACHE_BYTES = 64 * 2 ** 20;
const CACHE_RUNS = 1000;
const CACHE_MS = 60_000;

/** Reads runs as they stand in the store. The cache only spares folding what was folded before. */
export class RunReader {
  private readonly cache = new LRUCache<string, Snapshot>({
    max: CACHE_RUNS,
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes }) => bytes,
    ttl: CACHE_MS,
  });

  constructor(
    private readonly db: Database,
    private readonly plans: Plans,
  ) {
    setInterval(() => this.cache.purgeStale(), CACHE_MS).unref();
  }

  /** Gives nothing for a run that does not exist or was erased. */
  async read(id: string, known = this.cache.get(id)): Promise<Snapshot | undefined> {
    const row = await readRow(this.db, id);
    return row && !row.erasedAt ? this.fold(row, known) : undefined;
  }

  async fold(row: RunRow, known = this.cache.get(row.id)): Promise<Snapshot> {
    const snapshot =
      (known && !row.sealed && (await this.catchUp(row, known))) || (await this.catchUp(row));
    if (!snapshot) throw new Error(`the history of run ${row.id} does not end at its head`);
    this.keep(snapshot);
    return snapshot;
  }

  /** The run as it was last seen here, which may be out of date. */
  cached(id: string): Snapshot | undefined {
    return this.cache.get(id);
  }

  keep(snapshot: Snapshot): void {
    if (snapshot.row.sealed) this.forget(snapshot.row.id);
    else this.cache.set(snapshot.row.id, snapshot);
  }

  forget(id: string): void {
    this.cache.delete(id);
  }

  /** Asks the parent only about a child whose own start does not say. */
  private async inheritsPrivacy({ id, parentId }: RunRow, first?: StoredLink): Promise<boolean> {
    if (!parentId || !first || !mayInheritPrivacy(first.format)) return false;
    const parent = await this.read(parentId);
    return parent !== undefined && startedPrivately(parent.run, id);
  }

  /** Gives nothing if the history does not continue what is known, as after a restored backup. */
  private async catchUp(row: RunRow, known?: Snapshot): Promise<Snapshot | undefined> {
    const plan = known?.plan ?? (await this.plans.get(row.planDigest));
    let momentOf: ReturnType<typeof momentReader> | undefined;
    let last: Moment | undefined;
    let bytes = known?.bytes ?? 0;
    let head = known?.row.head;
    for await (const links of readPages(this.db, row.id, known?.row.revision ?? 0, row.revision)) {
      if (head && links[0] && linkHash(head, links[0]) !== links[0].hash) return undefined;
      momentOf ??= momentReader(row, plan, known?.run, await this.inheritsPrivacy(row, links[0]));
      for (const link of links) {
        last = momentOf(link);
        head = link.hash;
      }
      bytes += bytesOf(links);
    }
    const run = last?.after ?? known?.run;
    const at = last?.event.at ?? known?.at ?? 0;
    return run && head === row.head ? { row, plan, run, bytes, at } : undefined;
  }
}
