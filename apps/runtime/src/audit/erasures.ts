import type { RunView } from '@interlock/api';
import type { Caller } from '@interlock/interpreter';
import { ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { type Sight, Sights, viewOf } from '../api/sights';
import { Engine } from '../runs/engine';
import type { Snapshot } from '../runs/snapshot';
import { isPassing, violates } from '../store/database';
import { quoted } from '../store/deciders';
import { type Doomed, eraseRuns, readFamily } from '../store/erase-runs';
import { NotUnderstood } from '../store/not-understood';
import { readRows, type RunRow } from '../store/run-row';

const NOBODY: Caller = { sub: '', claims: [], roles: [], human: false };
const ERASED = 'erased';

/** Messages can quote data, so only names, codes and counts stay. */
function remainsOf(snapshot: Snapshot): Partial<RunView> {
  const { chain, usage, children, error, rejection } = viewOf(snapshot, NOBODY);
  return {
    chain,
    usage,
    children,
    error: error && { code: error.code, step: error.step, message: ERASED },
    rejection: rejection && { stage: rejection.stage, message: ERASED },
  };
}

@Injectable()
export class Erasures {
  constructor(
    @Inject(Engine) private readonly engine: Engine,
    @Inject(Sights) private readonly sights: Sights,
  ) {}

  async erase(runId: string, caller: Caller): Promise<Sight> {
    const { row } = await this.sights.find(runId, caller);
    const isOperator = caller.roles.includes('operator');
    if (!isOperator || !caller.human) {
      const code = isOperator ? 'ACTOR_MISMATCH' : 'FORBIDDEN';
      throw new ServiceError(code, 'Only a person with the role operator may erase a run.');
    }
    if (row.parentId && !row.erasedAt) {
      const why = `This run's goal and result are also in its parent, ${row.parentId}.`;
      throw new ServiceError('INVALID_MOVE', `${why} Erase that run, and its children go with it.`);
    }
    const live = row.erasedAt ? undefined : await this.eraseFamily(runId, caller.sub);
    if (live === undefined) return this.sights.find(runId, caller);
    const which = live === runId ? 'This run' : `Run ${live} holds some of this run's data, and`;
    throw new ServiceError('INVALID_MOVE', `${which} has not ended. Cancel it, or let it finish.`);
  }

  /** Erases a run with its descendants, or does nothing and gives a live run that holds their data. */
  async eraseFamily(runId: string, by: string): Promise<string | undefined> {
    const { db, reader } = this.engine;
    for (;;) {
      const family = await readFamily(db, runId);
      const doomed: Doomed[] = [];
      for (const row of (await readRows(db, family)).values()) doomed.push(await this.doom(row));
      // A member that was still running a moment ago may have started another child.
      if ((await readFamily(db, runId)).length !== family.length) continue;
      try {
        const obstacle = await eraseRuns(db, doomed, by);
        for (const id of family) reader.forget(id);
        if (!obstacle || obstacle.isLive) return obstacle?.id;
      } catch (error) {
        // A run has just started with one of the memories.
        if (!violates(error, 'recollections_source')) throw error;
      }
    }
  }

  private async doom(row: RunRow): Promise<Doomed> {
    // A damaged run can still be erased. A later release may keep data where this one does not look.
    const snapshot = await this.sights.fold(row).catch((error: unknown) => {
      if (isPassing(error) || error instanceof NotUnderstood) throw error;
    });
    return {
      id: row.id,
      revision: row.revision,
      remains: JSON.stringify(snapshot ? remainsOf(snapshot) : {}),
      initiator: quoted(snapshot?.run.initiator ?? ''),
    };
  }
}
