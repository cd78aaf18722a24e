// Which of the tools that controls name a workflow calls, itself or through the children it waits for.
import {
  exitsOf,
  mayRunNoTask,
  type Precondition,
  type State,
  type Task,
  tasksOf,
  toolOf,
  type Workflow,
} from '@interlock/plan';
import { type CallSite, capabilityOf } from '../flow/call-sites';
import { GuaranteedFacts } from '../flow/guaranteed-facts';
import type { FlowEdge } from '../flow/edges';
import type { Flow } from '../flow/flow';
import { type CallAddress, childAddress, endpointAddress } from './address';
import type { Controls } from './controls';

/** A `for_each` may have no item, so its call is only `listed`: a run must check that one was made. */
type Certainty = 'sure' | 'listed';

type CallSources = Precondition['sources'];

export class PriorCalls {
  private readonly called: Record<Certainty, GuaranteedFacts>;
  private readonly completing: Partial<Record<Certainty, string[]>> = {};
  private readonly sources = new Map<string, CallSources>();
  private readonly callers = new Map<string, State[]>();
  private readonly parents: State[] = [];
  private readonly names = new Map<Task, string[]>();

  constructor(
    readonly workflow: Workflow,
    readonly flow: Flow,
    private readonly controls: Controls,
    private readonly ofChild: (route: string) => PriorCalls,
  ) {
    for (const state of workflow.states) {
      for (const task of exitsOf(state).flatMap(tasksOf)) {
        if (task.executor.kind === 'child') this.parents.push(state);
        for (const name of this.namesOf(task)) {
          this.callers
            .set(name, this.callers.get(name) ?? [])
            .get(name)
            ?.push(state);
        }
      }
    }
    const certainties = (certainty: Certainty): GuaranteedFacts =>
      new GuaranteedFacts(flow, (edge) => this.callsOn(edge, certainty));
    this.called = { sure: certainties('sure'), listed: certainties('listed') };
  }

  /** The capabilities that have succeeded once a run has gone along an edge. */
  callsOn({ kind, transition }: FlowEdge, certainty: Certainty): string[] {
    if (kind !== 'taken' || !transition) return [];
    if (certainty === 'sure' && mayRunNoTask(transition.work)) return [];
    return tasksOf(transition).flatMap((task) => this.callsOf(task, certainty));
  }

  /** A compensation follows its own task, though not the other tasks of a fan-out. */
  precedes(tool: string, { state, task, purpose }: CallSite, certainty: Certainty): boolean {
    if (this.called[certainty].holds(state.id, tool)) return true;
    return (
      purpose === 'compensate' && task !== undefined && this.callsOf(task, certainty).includes(tool)
    );
  }

  pathWithout(tool: string, { state }: CallSite): FlowEdge[] {
    return this.called.listed.pathWithout(state.id, tool);
  }

  /** Whether the task's own call is one of `tool`. */
  isCallOf(tool: string, task: Task): boolean {
    return this.namesOf(task).includes(tool);
  }

  /**
   * The states in which a call of `tool` may be made: by a task, or by any child that is waited
   * for.
   */
  statesCalling(tool: string): State[] {
    return [...new Set([...(this.callers.get(tool) ?? []), ...this.parents])];
  }

  /** The evidence of the child that a task waits for. */
  joinedBy({ executor }: Task): PriorCalls | undefined {
    return executor.kind === 'child' && executor.join ? this.ofChild(executor.route) : undefined;
  }

  /** The capabilities whose calls count as calls of `tool`. */
  sourcesOf(tool: string): CallSources {
    const known = this.sources.get(tool);
    if (known) return known;
    const found = new Map<string, CallSources[number]>();
    const add = (source: CallSources[number]): unknown =>
      found.set(`${source.route} ${source.tool}`, source);
    for (const task of this.statesCalling(tool).flatMap(exitsOf).flatMap(tasksOf)) {
      const callee = this.calleeOf(task);
      if (callee && this.isCallOf(tool, task)) {
        const aliases = this.controls.aliasesFor(tool, callee.address);
        add({ route: this.workflow.route, tool: callee.tool, aliases });
      }
      this.joinedBy(task)?.sourcesOf(tool).forEach(add);
    }
    this.sources.set(tool, [...found.values()]);
    return [...found.values()];
  }

  private calleeOf({ executor }: Task): { tool: string; address: CallAddress } | undefined {
    const capability = capabilityOf(executor);
    // A child that is not joined may never succeed, so starting it does not count as a call.
    if (!capability || (executor.kind === 'child' && !executor.join)) return undefined;
    const { tool, child } = capability;
    const address =
      child === undefined
        ? endpointAddress(toolOf(this.workflow, tool).endpoint, this.controls.services)
        : childAddress(child);
    return { tool, address };
  }

  private namesOf(task: Task): string[] {
    const known = this.names.get(task);
    if (known) return known;
    const callee = this.calleeOf(task);
    const names = callee ? this.controls.namesOf(callee.tool, callee.address) : [];
    this.names.set(task, names);
    return names;
  }

  /** The capabilities that have succeeded once a task has. */
  private callsOf(task: Task, certainty: Certainty): string[] {
    return [...this.namesOf(task), ...(this.joinedBy(task)?.callsOnCompletion(certainty) ?? [])];
  }

  /** A run also completes when the added `respond` fails, but that stage calls no tool. */
  private callsOnCompletion(certainty: Certainty): string[] {
    const ends = this.workflow.states.filter(({ ending }) => ending?.status === 'completed');
    return (this.completing[certainty] ??= this.called[certainty].commonTo(
      ends.map(({ id }) => id),
    ));
  }
}
