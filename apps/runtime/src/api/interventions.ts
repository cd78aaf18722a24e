import type { Caller, RunEvent } from '@interlock/interpreter';
import { trustJson, writeJson } from '@interlock/json';
import { childWorkflow } from '@interlock/plan';
import type { internal } from '@interlock/proto';
import { ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { checkMayCancelChildren } from '../runs/children';
import type { Draft } from '../runs/draft';
import type { Command } from '../runs/driver';
import { Engine } from '../runs/engine';
import type { Snapshot } from '../runs/snapshot';
import { isRunId } from './request-fields';
import { isWhole, noSuchRun, type Sight, Sights } from './sights';

/** Moves, cancels and resumes. The interpreter decides who may make them. */
@Injectable()
export class Interventions {
  constructor(
    @Inject(Engine) private readonly engine: Engine,
    @Inject(Sights) private readonly sights: Sights,
  ) {}

  move(request: internal.SubmitMoveRequest, by: Caller): Promise<Snapshot> {
    const { runId, decisionId: decision, move, argumentsJson, commentJson } = request;
    const fields = {
      by,
      decision,
      move,
      arguments: argumentsJson ? trustJson(argumentsJson) : undefined,
      comment: commentJson ? (JSON.parse(commentJson) as string) : undefined,
    };
    return this.submit(runId, by, 'DECISION_CLOSED', async (draft) => {
      const shown = draft.run.decision?.requestDigest;
      await this.applyOrRefuse(
        draft,
        { type: 'moved', at: draft.at, ...fields, request: shown },
        by,
      );
      if (draft.links.length > 0) await this.checkMayResumeChildren(draft, by);
    });
  }

  cancel(runId: string, by: Caller): Promise<Snapshot> {
    return this.submit(
      runId,
      by,
      'INVALID_MOVE',
      async (draft) => {
        await this.applyOrRefuse(draft, { type: 'cancel_requested', at: draft.at, by }, by);
        if (draft.links.length > 0)
          await checkMayCancelChildren(draft.base.run, by, this.engine.reader);
      },
      { cancels: true },
    );
  }

  resume(runId: string, by: Caller): Promise<Snapshot> {
    return this.submit(runId, by, 'INVALID_MOVE', async (draft) => {
      await this.applyOrRefuse(draft, { type: 'resumed', at: draft.at, by }, by);
      const { run, plan } = draft.base;
      const problem =
        (await this.sights.parentsObjection(run)) ??
        (await this.engine.standings.resumeProblem(plan.plan.workflow));
      if (problem) throw await this.cannotResume('the run', problem, draft, by);
    });
  }

  /** A parent's `retry` resumes the children that failed. */
  private async checkMayResumeChildren(draft: Draft, by: Caller): Promise<void> {
    const routes = draft.run.calls.flatMap(({ request, child, status }) =>
      request.kind === 'child' && child && status === 'ready' ? [request.route] : [],
    );
    for (const route of new Set(routes)) {
      const problem = await this.engine.standings.resumeProblem(
        childWorkflow(draft.base.plan.plan, route),
      );
      if (problem) throw await this.cannotResume('the child run', problem, draft, by);
    }
  }

  private async withRun(sight: Sight, caller: Caller): Promise<{ detailJson: string }> {
    return { detailJson: writeJson({ run: await this.sights.view(sight, caller) }) };
  }

  /** A refusal changes nothing, and carries the run with the caller's legal moves. */
  private async applyOrRefuse(draft: Draft, event: RunEvent, caller: Caller): Promise<void> {
    const result = draft.apply(event);
    if (result.kind !== 'refused') return;
    if (result.code === 'NOT_FOUND') throw noSuchRun();
    throw new ServiceError(result.code, result.message, await this.withRun(draft.base, caller));
  }

  private async cannotResume(
    what: string,
    problem: string,
    { base }: Draft,
    by: Caller,
  ): Promise<ServiceError> {
    const message = `${what} cannot be resumed: ${problem}`;
    return new ServiceError('INVALID_MOVE', message, await this.withRun(base, by));
  }

  private async submit(
    runId: string,
    caller: Caller,
    ifErased: ServiceError['code'],
    command: Command,
    options?: { cancels: boolean },
  ): Promise<Snapshot> {
    if (!isRunId(runId)) throw noSuchRun();
    this.engine.checkAvailable();
    try {
      return await this.engine.driverOf(runId).submit(command, options);
    } catch (error) {
      if (!(error instanceof ServiceError) || error.code !== 'NOT_FOUND') throw error;
      const sight = await this.sights.find(runId, caller);
      if (isWhole(sight)) throw error;
      throw new ServiceError(
        ifErased,
        'This run has been erased.',
        await this.withRun(sight, caller),
      );
    }
  }
}
