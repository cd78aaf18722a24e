import { chainStart, type Link, linkEvent } from '@interlock/history';
import {
  advance,
  type Advanced,
  type EventOf,
  type Run,
  type RunEvent,
  start,
} from '@interlock/interpreter';
import { ServiceError } from '@interlock/service';
import type { RunJob } from '../queue/queues';
import type { StoredPlan } from '../store/plans';
import { type Custody, NO_CUSTODY, type RunRow } from '../store/run-row';
import { bytesOf, type Snapshot } from './snapshot';

/** What a new run's row holds that its events do not. */
export interface Birth {
  readonly trace: string | null;
  readonly startKey?: string;
  readonly session?: { readonly key: string; readonly firstTurn: string; readonly turn: number };
  /** Memories that it starts with, oldest first. */
  readonly memories: readonly Pick<EventOf<'remembered'>, 'from' | 'notes'>[];
}

/** Outcomes and children past this size wait for the next commit. */
const COMMIT_BYTES = 8 * 2 ** 20;

export type Applied = ReturnType<typeof advance>;

/** A change to one run that has not been committed yet. Dropping it changes nothing. */
export class Draft {
  run: Run;
  readonly events: RunEvent[] = [];
  readonly links: Link[] = [];
  /** Runs that begin in the same commit. */
  readonly children: Draft[] = [];
  /** Messages that are sent in the same commit. */
  readonly messages: RunJob[] = [];
  /** Made by the run's holder. */
  yields = false;
  private addedBytes = 0;
  birth?: Birth & { readonly started: EventOf<'started'> };

  /** Times within a history never go back, whatever the clocks of its replicas say. */
  constructor(
    readonly base: Snapshot,
    readonly at = Math.max(Date.now(), base.at),
  ) {
    this.run = base.run;
  }

  static begin(plan: StoredPlan, fields: EventOf<'started'>, birth: Birth): Draft {
    const started = { memories: birth.memories.length || undefined, ...fields };
    const result = start(plan.plan, started);
    if (result.kind === 'refused') throw new ServiceError(result.code, result.message);
    const row: RunRow = {
      id: started.run,
      ...NO_CUSTODY,
      planDigest: plan.digest,
      parentId: started.parent ?? null,
      firstTurn: birth.session?.firstTurn ?? null,
      turn: birth.session?.turn ?? null,
      trace: birth.trace,
      revision: 0,
      head: chainStart(started.run, plan.digest),
      strikes: 0,
      sealed: false,
      erasedAt: null,
      erasedBy: null,
    };
    const draft = new Draft({ row, plan, run: result.run, bytes: 0, at: started.at }, started.at);
    draft.birth = { started, ...birth };
    draft.record(result);
    for (const { from, notes } of birth.memories) {
      draft.apply({ type: 'remembered', at: started.at, from, notes });
    }
    return draft;
  }

  get route(): string {
    return this.base.plan.plan.workflow.route;
  }

  get bytes(): number {
    return this.base.bytes + this.addedBytes;
  }

  get isFull(): boolean {
    return this.children.reduce((sum, child) => sum + child.bytes, this.addedBytes) > COMMIT_BYTES;
  }

  /** The run as the store has it, which for a new run is not at all. */
  get stored(): Run | undefined {
    return this.birth ? undefined : this.base.run;
  }

  /** Only an event that advances the run is kept. */
  apply(event: RunEvent): Applied {
    const result = advance(this.base.plan.plan, this.run, event);
    if (result.kind === 'advanced') {
      this.run = result.run;
      this.record(result);
    }
    return result;
  }

  /** The run as it will stand if this lands. */
  snapshot({ job, attempt, wakeAt }: Custody): Snapshot {
    const { row, plan, at } = this.base;
    const { seq: revision = row.revision, hash: head = row.head } = this.links.at(-1) ?? {};
    const hasProgressed = this.events.some(({ type }) => type === 'call_ended' || type === 'moved');
    const strikes = hasProgressed ? 0 : row.strikes;
    const { id, planDigest, parentId, firstTurn, turn, trace, sealed, erasedAt, erasedBy } = row;
    return {
      row: {
        id,
        job,
        attempt,
        wakeAt,
        planDigest,
        parentId,
        firstTurn,
        turn,
        trace,
        revision,
        head,
        strikes,
        sealed,
        erasedAt,
        erasedBy,
      },
      plan,
      run: this.run,
      bytes: this.bytes,
      at: this.links.length > 0 ? this.at : at,
    };
  }

  private record({ event, changes }: Advanced): void {
    const { head, revision } = this.base.row;
    const previous = this.links.at(-1)?.hash ?? head;
    const link = linkEvent(previous, revision + this.links.length + 1, event, changes);
    this.links.push(link);
    this.addedBytes += bytesOf([link]);
    this.events.push(event);
  }
}
