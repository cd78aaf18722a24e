import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@interlock/api';
import { askParent, type Caller, canSee, hasEnded, type Run } from '@interlock/interpreter';
import { ServiceError } from '@interlock/service';
import { viewRun } from '@interlock/views';
import { Inject, Injectable } from '@nestjs/common';
import { hasBusyChildren } from '../runs/children';
import { Engine } from '../runs/engine';
import type { Snapshot } from '../runs/snapshot';
import { isPassing } from '../store/database';
import { readRow, type RunRow } from '../store/run-row';
import { readSummary, summaryOf, type SummaryRow } from '../store/summaries';
import { isRunId } from './request-fields';

const LAST_LOOK_MS = 500;

/** A run that can no longer be folded, because data that it needs was erased. */
export interface Remains {
  readonly row: RunRow;
  readonly summary: SummaryRow;
}

export type Sight = Snapshot | Remains;

export const isWhole = (sight: Sight): sight is Snapshot => 'run' in sight;

export const noSuchRun = (): ServiceError => new ServiceError('NOT_FOUND', 'There is no such run.');

export function viewOf(sight: Sight, caller: Caller): RunView {
  if (isWhole(sight)) {
    const { plan, run, row } = sight;
    const view = viewRun({ plan: plan.plan, planDigest: plan.digest, run }, caller);
    return row.sealed ? { ...view, actions: [] } : view;
  }
  return {
    ...summaryOf(sight.summary),
    chain: [],
    outputs: {},
    actions: [],
    usage: { model_calls: 0, input_tokens: 0, output_tokens: 0 },
    ...(JSON.parse(sight.summary.remains ?? '{}') as Partial<RunView>),
  };
}

/** Finds runs on behalf of callers. One that they may not see is one that does not exist. */
@Injectable()
export class Sights {
  constructor(@Inject(Engine) private readonly engine: Engine) {}

  async find(id: string, caller: Caller): Promise<Sight> {
    const row = isRunId(id) && (await readRow(this.engine.db, id));
    if (!row) throw noSuchRun();
    const snapshot = await this.fold(row);
    if (snapshot && canSee(snapshot.run, caller)) return snapshot;
    const summary = !snapshot && (await readSummary(this.engine.db, id, caller));
    if (!summary) throw noSuchRun();
    return { row, summary };
  }

  /** As `viewOf`, less a `resume` that the run's parent forbids. */
  async view(sight: Sight, caller: Caller): Promise<RunView> {
    const view = viewOf(sight, caller);
    const mayResume = isWhole(sight) && view.actions.includes('resume');
    if (!mayResume || !(await this.parentsObjection(sight.run))) return view;
    return { ...view, actions: view.actions.filter((action) => action !== 'resume') };
  }

  /** Why this run, if it is a child, may not be resumed by itself. */
  async parentsObjection({ id, parent: parentId }: Run): Promise<string | undefined> {
    if (parentId === undefined) return undefined;
    const row = await readRow(this.engine.db, parentId);
    const parent = row && !row.sealed && (await this.fold(row));
    if (!parent) return `data of the parent run ${parentId} was erased; start a new run instead`;
    const { problem, isJoined } = askParent(parent.plan.plan.workflow, parent.run, id);
    return problem ?? (isJoined ? this.parentsObjection(parent.run) : undefined);
  }

  /** The run once it rests. A parent does not rest while a child is still on its way somewhere. */
  async atRest(known: Snapshot, waitMs: number, signal?: AbortSignal): Promise<Snapshot> {
    const { lookout, reader } = this.engine;
    const deadline = performance.now() + waitMs;
    const left = (): number => deadline - performance.now();
    let snapshot = known;
    for (let pause = 20; ; pause = Math.min(pause * 1.5, 500)) {
      const patience = { ms: left(), signal, restOnly: true };
      snapshot = await lookout.until(snapshot, ({ run }) => run.status !== 'running', patience);
      const { run, row } = snapshot;
      if (run.status === 'running' && !signal?.aborted) return this.latest(snapshot);
      const mayWait = left() > 0 && lookout.isOpen && !signal?.aborted;
      if (!mayWait || run.decision?.reason !== 'child') return snapshot;
      // The start stands even if the store is away, so that is no reason to fail the call.
      if (!(await hasBusyChildren(run, reader).catch(() => true))) return snapshot;
      const ms = Math.min(pause, left());
      snapshot = await lookout.until(snapshot, (next) => next.row.revision > row.revision, {
        ms,
        signal,
      });
    }
  }

  /** What another replica has done meanwhile, if the store says so promptly. */
  private async latest(known: Snapshot): Promise<Snapshot> {
    const { reader, drivers } = this.engine;
    if (drivers.get(known.row.id)?.claim) return known;
    const reading = reader.read(known.row.id, known).catch(() => undefined);
    return (await Promise.race([reading, sleep(LAST_LOOK_MS, undefined)])) ?? known;
  }

  async fold(row: RunRow): Promise<Snapshot | undefined> {
    const { reader, drivers } = this.engine;
    if (row.erasedAt) return void reader.forget(row.id);
    const driven = drivers.get(row.id)?.snapshot;
    // A commit made here may have overtaken the row that was read.
    if (driven && !row.sealed && driven.row.revision >= row.revision) return driven;
    if (!row.sealed) return reader.fold(row, driven);
    // Without notes that it had, a run may not fold to the end that it came to.
    try {
      const snapshot = await reader.fold(row);
      return hasEnded(snapshot.run) ? snapshot : undefined;
    } catch (error) {
      if (isPassing(error)) throw error;
      return undefined;
    }
  }
}
