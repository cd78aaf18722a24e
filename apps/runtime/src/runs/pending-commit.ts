import { chainStart, type Link, linkEvent } from '@interlock/history';
import {
  advance,
  type Advanced,
  type EventOf,
  hasEnded,
  type Run,
  type RunEvent,
  start,
} from '@interlock/interpreter';
import type { Namespace, RouteRef } from '@interlock/namespaces';
import { ServiceError } from '@interlock/service';
import type { RunMessage } from '../job-queue';
import type { HashedKey } from '../store/keys';
import type { StoredMemory } from '../store/memory-store';
import type { StoredPlan } from '../store/plan-store';
import { type JobAssignment, NO_JOB, type RunRow } from '../store/run-row';
import { bytesOf, type RunSnapshot } from './run-snapshot';
import type { SignalLooks } from './signal-looks';

/** What a new run needs besides its `started` event. */
export interface RunOrigin {
  readonly namespace: Namespace;
  readonly trace: string | null;
  readonly startKey?: HashedKey;
  /** The run does not start while another with this key is unfinished. */
  readonly overlapKey?: HashedKey;
  readonly session?: { readonly key: HashedKey; readonly firstTurn: string; readonly turn: number };
  /** The versions that take the route's starts. The run is held to the `unique` of each. */
  readonly startable?: readonly StoredPlan[];
  /** Memories that it starts with, oldest first. */
  readonly memories: readonly StoredMemory[];
}

/** Outcomes and children past this size wait for the next commit. */
const COMMIT_BYTES = 8 * 2 ** 20;

/** So do those that come after the interpreter has taken this long, so that other runs get a turn. */
const COMMIT_COMPUTE_MS = 50;

/** Counts the time that the interpreter works for a route. */
export interface ComputeMeter {
  measure<T>(route: RouteRef, work: () => T): T;
}

const UNMETERED: ComputeMeter = { measure: (_, work) => work() };

/** Each of these clears a run of the suspicion that it crashes its replica. */
const PROGRESS = new Set<RunEvent['type']>(['call_ended', 'moved', 'signal_received']);

/** New events of one run, collected for the next commit. Dropping it changes nothing. */
export class PendingCommit {
  run: Run;
  /** The plan of `run`. After an upgrade it is not that of `base`. */
  plan: StoredPlan;
  readonly events: RunEvent[] = [];
  readonly links: Link[] = [];
  /** Runs that begin in the same commit. */
  readonly children: PendingCommit[] = [];
  /** Messages that are sent in the same commit. */
  readonly messages: RunMessage[] = [];
  /** This replica held the run's lease when it began the commit. */
  isByLeaseHolder = false;
  /** Set once the run has looked for stored signals. */
  signals?: SignalLooks;
  /** Set if the commit is what this batch does to the run. */
  batchId?: string;
  private addedBytes = 0;
  private computeMs = 0;
  /** Set if this commit creates the run. */
  origin?: RunOrigin & { readonly started: EventOf<'started'> };

  /** The time of its events. It is never before the run's last event, even if replicas' clocks differ. */
  readonly at: number;

  constructor(
    readonly base: RunSnapshot,
    now: number,
    readonly meter = UNMETERED,
  ) {
    this.at = Math.max(now, base.at);
    this.run = base.run;
    this.plan = base.plan;
  }

  static forNewRun(
    plan: StoredPlan,
    fields: EventOf<'started'>,
    origin: RunOrigin,
    meter = UNMETERED,
  ): PendingCommit {
    const started = { memories: origin.memories.length || undefined, ...fields };
    const route = { namespace: origin.namespace, id: plan.plan.workflow.route };
    const began = performance.now();
    const result = meter.measure(route, () => start(plan.plan, started));
    const computeMs = performance.now() - began;
    if (result.kind === 'refused') throw new ServiceError(result.code, result.message);
    const row: RunRow = {
      id: started.run,
      route,
      ...NO_JOB,
      planDigest: plan.digest,
      earlierPlans: null,
      parentId: started.parent ?? null,
      firstTurn: origin.session?.firstTurn ?? null,
      turn: origin.session?.turn ?? null,
      trace: origin.trace,
      revision: 0,
      head: chainStart(started.run, plan.digest),
      strikes: 0,
      sealed: false,
      erasedAt: null,
      erasedBy: null,
    };
    const pending = new PendingCommit(
      { row, plan, run: result.run, bytes: 0, at: started.at },
      started.at,
      meter,
    );
    pending.computeMs = computeMs;
    pending.origin = { started, ...origin };
    pending.record(result);
    for (const memory of origin.memories) {
      pending.apply({ type: 'remembered', at: started.at, ...memory });
    }
    return pending;
  }

  get route(): RouteRef {
    return this.base.row.route;
  }

  get bytes(): number {
    return this.base.bytes + this.addedBytes;
  }

  get isFull(): boolean {
    let { addedBytes, computeMs } = this;
    for (const child of this.children) {
      addedBytes += child.bytes;
      computeMs += child.computeMs;
    }
    return addedBytes > COMMIT_BYTES || computeMs > COMMIT_COMPUTE_MS;
  }

  get hasProgressed(): boolean {
    return this.events.some(({ type }) => PROGRESS.has(type));
  }

  /** Also true for a run that had failed before, was resumed by this commit, and failed again in it. */
  get endsRun(): boolean {
    return hasEnded(this.run) && this.links.length > 0;
  }

  /** The run before this commit. A new run has none. */
  get stored(): Run | undefined {
    return this.origin ? undefined : this.base.run;
  }

  /** Only an event that advances the run is kept. */
  apply(event: RunEvent): ReturnType<typeof advance> {
    const began = performance.now();
    const result = this.meter.measure(this.route, () => advance(this.plan.plan, this.run, event));
    this.computeMs += performance.now() - began;
    if (result.kind === 'advanced') {
      this.run = result.run;
      this.record(result);
    }
    return result;
  }

  /** Keeps what `upgrade` made of the run. A commit holds one upgrade at most. */
  keepUpgrade(plan: StoredPlan, upgraded: Advanced): void {
    this.plan = plan;
    this.run = upgraded.run;
    this.record(upgraded);
  }

  /** The run as it will be once this is stored. */
  snapshot({ job, attempt, wakeAt }: JobAssignment): RunSnapshot {
    const { row, at } = this.base;
    const { plan } = this;
    const { seq: revision = row.revision, hash: head = row.head } = this.links.at(-1) ?? {};
    const strikes = this.hasProgressed ? 0 : row.strikes;
    const { id, parentId, firstTurn, turn, trace, sealed, erasedAt, erasedBy } = row;
    return {
      row: {
        id,
        route: row.route,
        job,
        attempt,
        wakeAt,
        planDigest: plan.digest,
        earlierPlans:
          plan === this.base.plan
            ? row.earlierPlans
            : [...(row.earlierPlans ?? []), row.planDigest],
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
