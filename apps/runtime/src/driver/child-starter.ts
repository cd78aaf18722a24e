import { type ChildCall, inheritance, isInFlight, mustHold } from '@interlock/interpreter';
import { log, ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { Memory } from '../memory/memory';
import { recall } from '../runs/memories';
import { PendingCommit } from '../runs/pending-commit';
import { MemoryStore } from '../store/memory-store';
import { PlanStore } from '../store/plan-store';
import { newRunId } from '../store/run-ids';
import { UnsupportedData } from '../store/unsupported-data';
import { ChildRules } from '../versions/child-rules';
import { ComplianceChecks, versionOf } from '../versions/compliance-checks';
import type { CommandReceiver } from './command';
import { UniqueKeys } from './unique-keys';

const CHILDREN_IN_A_COMMIT = 64;

/** Starts and resumes child runs. A child is always in its parent's namespace. */
@Injectable()
export class ChildStarter {
  constructor(
    @Inject(PlanStore) private readonly plans: PlanStore,
    @Inject(MemoryStore) private readonly memories: MemoryStore,
    @Inject(ComplianceChecks) private readonly compliance: ComplianceChecks,
    @Inject(ChildRules) private readonly rules: ChildRules,
    @Inject(Memory) private readonly memory: Memory,
    @Inject(UniqueKeys) private readonly uniqueKeys: UniqueKeys,
  ) {}

  /** A child is stored in the commit that records its start, so it starts exactly once. */
  async startDue(parent: PendingCommit, runs: CommandReceiver): Promise<void> {
    for (let started = 0; started < CHILDREN_IN_A_COMMIT && !parent.isFull; started++) {
      const call = parent.run.calls.find(
        (open): open is ChildCall =>
          open.request.kind === 'child' &&
          open.status === 'ready' &&
          (open.notBefore ?? 0) <= parent.at,
      );
      if (!call || parent.run.parked) return;
      // Each child adds its result to the parent. Parking would lose the outcome of a call in flight.
      if (parent.bytes > this.memory.bound && !parent.run.calls.some(isInFlight)) {
        const failure = this.memory.tooLarge('the run has stored');
        return void parent.apply({ type: 'parked', at: parent.at, failure });
      }
      if (mustHold(parent.run, call)) {
        parent.apply({ type: 'call_withheld', at: parent.at, call: call.id, held: true });
        continue;
      }
      const child = call.child ?? newRunId(parent.at);
      if (call.child) await this.resume(parent, call, child, runs);
      else {
        const start = await this.create(parent, call, child);
        const { kind } = await this.uniqueKeys.stateOf(start, parent);
        // The call stays ready, so the parent is woken to try again.
        if (kind === 'unknown') return;
        if (kind === 'held') {
          parent.apply({ type: 'call_withheld', at: parent.at, call: call.id, duplicate: true });
          continue;
        }
        parent.children.push(start);
      }
      parent.apply({ type: 'child_started', at: parent.at, call: call.id, child });
    }
  }

  private async create(
    { base, plan: parentPlan, run, at, route, meter }: PendingCommit,
    call: ChildCall,
    id: string,
  ): Promise<PendingCommit> {
    const { namespace } = route;
    const { initiator } = run;
    const name = run.names.get(initiator);
    const goal = call.request.body;
    const plan = await this.plans.childOf(parentPlan, call.request.route);
    const { workflow } = plan.plan;
    const memories = await recall(this.memories, { namespace, workflow, initiator, goal });
    const startable = await this.rules.startable({ namespace, id: workflow.route });
    const inherited = {
      parent: run.id,
      budget: call.budget,
      ...inheritance(parentPlan.plan, run, call),
    };
    return PendingCommit.forNewRun(
      plan,
      { type: 'started', at, run: id, initiator, name, goal, ...inherited },
      { namespace, trace: base.row.trace, memories, startable },
      meter,
    );
  }

  private async resume(
    parent: PendingCommit,
    { budget }: ChildCall,
    child: string,
    runs: CommandReceiver,
  ): Promise<void> {
    const { namespace } = parent.route;
    const apply = async (pending: PendingCommit): Promise<void> => {
      // The API makes this check for a caller's `retry`, but a model's `retry` does not pass the API.
      const version = versionOf(namespace, pending.base.plan.plan.workflow);
      const problem = await this.compliance.resumeProblem(version);
      if (problem) log.warn({ run_id: child, problem }, 'a child run was not resumed');
      else pending.apply({ type: 'resumed', at: pending.at, budget });
    };
    try {
      await runs.submit(namespace, child, { apply });
    } catch (error) {
      if (!(error instanceof ServiceError) || error instanceof UnsupportedData) throw error;
      log.warn({ run_id: child, problem: error.message }, 'a child run was not resumed');
    }
    // The child may stay ended, or end again before its parent is waiting for it.
    parent.messages.push({ kind: 'child_ended', run: parent.run.id, child });
  }
}
