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
import { Certainties } from '../flow/certainties';
import type { Edge } from '../flow/edges';
import type { Flow } from '../flow/flow';
import { type Address, childAddress, endpointAddress } from './address';
import type { Controls } from './controls';

/** A `for_each` may have no item, so its call is only `listed`: a run must check that one was made. */
type Strength = 'sure' | 'listed';

type Sources = Precondition['sources'];

export class Evidence {
  private readonly called: Record<Strength, Certainties>;
  private readonly completing: Partial<Record<Strength, string[]>> = {};
  private readonly sources = new Map<string, Sources>();
  private readonly callers = new Map<string, State[]>();
  private readonly parents: State[] = [];
  private readonly names = new Map<Task, string[]>();

  constructor(
    readonly workflow: Workflow,
    readonly flow: Flow,
    private readonly controls: Controls,
    private readonly ofChild: (route: string) => Evidence,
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
    const certainties = (strength: Strength): Certainties =>
      new Certainties(flow, (edge) => this.callsOn(edge, strength));
    this.called = { sure: certainties('sure'), listed: certainties('listed') };
  }

  /** The capabilities that have succeeded once a run has gone along an edge. */
  callsOn({ kind, transition }: Edge, strength: Strength): string[] {
    if (kind !== 'taken' || !transition) return [];
    if (strength === 'sure' && mayRunNoTask(transition.work)) return [];
    return tasksOf(transition).flatMap((task) => this.callsOf(task, strength));
  }

  /** A compensation follows its own task, though not the other tasks of a fan-out. */
  precedes(tool: string, { state, task, purpose }: CallSite, strength: Strength): boolean {
    if (this.called[strength].holds(state.id, tool)) return true;
    return (
      purpose === 'compensate' && task !== undefined && this.callsOf(task, strength).includes(tool)
    );
  }

  pathWithout(tool: string, { state }: CallSite): Edge[] {
    return this.called.listed.pathWithout(state.id, tool);
  }

  /** Whether the task's own call is one of `tool`. */
  isCallOf(tool: string, task: Task): boolean {
    return this.namesOf(task).includes(tool);
  }

  /** The states in which a call of `tool` may be made: by a task, or by any child that is waited for. */
  statesCalling(tool: string): State[] {
    return [...new Set([...(this.callers.get(tool) ?? []), ...this.parents])];
  }

  /** The evidence of the child that a task waits for. */
  joinedBy({ executor }: Task): Evidence | undefined {
    return executor.kind === 'child' && executor.join ? this.ofChild(executor.route) : undefined;
  }

  /** The capabilities whose calls count as calls of `tool`. */
  sourcesOf(tool: string): Sources {
    const known = this.sources.get(tool);
    if (known) return known;
    const found = new Map<string, Sources[number]>();
    const add = (source: Sources[number]): unknown =>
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

  private calleeOf({ executor }: Task): { tool: string; address: Address } | undefined {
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
  private callsOf(task: Task, strength: Strength): string[] {
    return [...this.namesOf(task), ...(this.joinedBy(task)?.callsOnCompletion(strength) ?? [])];
  }

  /** A run also completes when the added `respond` fails, but that stage calls no tool. */
  private callsOnCompletion(strength: Strength): string[] {
    const ends = this.workflow.states.filter(({ ending }) => ending?.status === 'completed');
    return (this.completing[strength] ??= this.called[strength].commonTo(ends.map(({ id }) => id)));
  }
}
