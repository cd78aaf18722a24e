import type { Caller } from '@interlock/interpreter';
import { isSameJson, type JsonText, trustJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { invalidRequest, ServiceError, traceparent } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { Draft } from '../runs/draft';
import { Engine } from '../runs/engine';
import { lastTurn, recall, sessionBusy, sessionKey, type Turn } from '../runs/memory';
import type { Snapshot } from '../runs/snapshot';
import { keyOf } from '../store/database';
import type { StoredPlan } from '../store/plans';
import { findByStartKey } from '../store/run-row';
import { ActiveVersions } from './active-versions';
import { callerOf, nameOf } from './request-fields';
import { checkAgentGoal, checkClaims, checkVersion } from './start-rules';

interface Start {
  readonly caller: Caller;
  readonly route: string;
  readonly version: number;
  readonly goal: JsonText;
  readonly isAgentGoal: boolean;
  readonly session?: string;
  readonly key?: string;
}

@Injectable()
export class Starts {
  constructor(
    @Inject(Engine) private readonly engine: Engine,
    @Inject(ActiveVersions) private readonly versions: ActiveVersions,
  ) {}

  /** A repeat is looked for only when a start fails, so a first start pays nothing for its key. */
  async start(request: internal.StartRunRequest): Promise<Snapshot> {
    const caller = callerOf(request);
    const route = nameOf('route_id', request.routeId);
    if (!route) throw invalidRequest('route_id is required.');
    const start: Start = {
      caller,
      route,
      version: request.routeVersion,
      goal: trustJson(request.goalJson),
      isAgentGoal: request.goalFromAgent,
      session: nameOf('session_id', request.sessionId),
      key: request.idempotencyKey ? keyOf(caller.sub, request.idempotencyKey) : undefined,
    };
    this.engine.checkAvailable();
    for (;;) {
      const started = await this.begin(start).catch(async (error: unknown) => {
        const first = error instanceof ServiceError && (await this.firstRun(start));
        if (!first) throw error;
        return first;
      });
      const run = started ?? (await this.firstRun(start));
      if (run) return run;
    }
  }

  /** Gives nothing if another start took the key or the turn, or a recalled run was erased. */
  private async begin(start: Start): Promise<Snapshot | undefined> {
    const { engine } = this;
    const { caller, route, goal, session } = start;
    const key = session === undefined ? undefined : sessionKey(caller.sub, route, session);
    const last = key ? await lastTurn(engine.db, key) : undefined;
    const pinned = last && (await this.pinnedPlan(last));
    const plan = await this.permittedPlan(start, pinned);
    const { workflow } = plan.plan;
    if (last?.isBusy) throw sessionBusy();

    const id = uuid();
    const firstTurn = pinned && last.firstTurn;
    const remembers = workflow.longTerm ?? firstTurn;
    const memories = remembers
      ? await recall(engine.db, workflow, caller.sub, goal, firstTurn)
      : [];
    const turn = { firstTurn: firstTurn ?? id, turn: (last?.turn ?? 0) + 1 };
    const draft = Draft.begin(
      plan,
      { type: 'started', at: Date.now(), run: id, initiator: caller.sub, goal, session },
      {
        trace: traceparent() ?? null,
        startKey: start.key,
        session: key && workflow.session ? { key, ...turn } : undefined,
        memories,
      },
    );
    engine.checkRoomFor(route);
    return engine.driverOf(id).begin(draft);
  }

  /** The active version decides who may start, even where a session keeps an earlier one. */
  private async permittedPlan(start: Start, pinned: StoredPlan | undefined): Promise<StoredPlan> {
    const { caller, route, version, goal } = start;
    const { plan: active, revision } = await this.versions.of(route, version);
    const standingOf = ({ plan }: StoredPlan): Promise<internal.Standing> =>
      this.engine.standings.at(revision, plan.workflow);
    checkClaims(active.plan, caller);

    const staysPinned =
      pinned && pinned.digest !== active.digest && (await standingOf(pinned)).lacks.length === 0;
    const chosen = staysPinned ? pinned : active;
    if (staysPinned) checkClaims(pinned.plan, caller);
    checkVersion(chosen.plan, version);
    // A plan knows only the trusted inputs of the day when it was published.
    if (start.isAgentGoal) checkAgentGoal(route, goal, (await standingOf(chosen)).trustedGoal);
    return chosen;
  }

  /** The plan of a session, until it has been idle for its `ttl`. */
  private async pinnedPlan({ planDigest, endedAt }: Turn): Promise<StoredPlan | undefined> {
    const plan = await this.engine.plans.get(planDigest);
    const idleMs = endedAt ? Date.now() - endedAt.getTime() : 0;
    return idleMs < (plan.plan.workflow.session?.ttlMs ?? 0) ? plan : undefined;
  }

  /** The request is compared with the run's own first event, so no digest of the goal is kept. */
  private async firstRun(start: Start): Promise<Snapshot | undefined> {
    const id = start.key && (await findByStartKey(this.engine.db, start.key));
    if (!id) return undefined;
    const first = await this.engine.reader.read(id);
    if (first && isRepeatOf(first, start)) return first;
    const how = first ? 'with a different request' : 'which has since been erased';
    throw new ServiceError('IDEMPOTENCY_KEY_REUSED', `This key started run ${id}, ${how}.`);
  }
}

/** A client that builds its request again may order keys and escape strings another way. */
function isRepeatOf({ run, plan }: Snapshot, { route, version, session, goal }: Start): boolean {
  const { workflow } = plan.plan;
  return (
    workflow.route === route &&
    (version === 0 || version === workflow.version) &&
    run.session === session &&
    isSameJson(run.goal.json, goal)
  );
}
