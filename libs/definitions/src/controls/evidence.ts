// Which of the tools that controls name a workflow calls, itself or through the children it waits for.
import {
  exitsOf,
  type Precondition,
  type Task,
  tasksOf,
  toolOf,
  type Workflow,
} from '@interlock/plan';
import type { CallSite } from '../flow/call-sites';
import { Certainties } from '../flow/certainties';
import type { Edge } from '../flow/edges';
import type { Flow } from '../flow/flow';
import { type Address, childAddress, endpointAddress } from './address';
import type { Controls } from './controls';

/** A `for_each` may have no item. What it calls has been `offered`, and only a run knows if it was `sure`. */
type Strength = 'sure' | 'offered';

type Sources = Precondition['sources'];

export class Evidence {
  private readonly called: Record<Strength, Certainties>;
  private readonly completing: Partial<Record<Strength, string[]>> = {};
  private readonly sources = new Map<string, Sources>();

  constructor(
    readonly workflow: Workflow,
    readonly flow: Flow,
    private readonly controls: Controls,
    private readonly ofChild: (route: string) => Evidence,
  ) {
    const certainties = (strength: Strength): Certainties =>
      new Certainties(flow, ({ kind, transition }) =>
        kind === 'taken' &&
        transition &&
        (strength === 'offered' || transition.work?.kind !== 'for_each')
          ? tasksOf(transition).flatMap((task) => this.callsOf(task, strength))
          : [],
      );
    this.called = { sure: certainties('sure'), offered: certainties('offered') };
  }

  /** A compensation follows its own task, though not the other tasks of a fan-out. */
  precedes(tool: string, { state, task, purpose }: CallSite, strength: Strength): boolean {
    if (this.called[strength].holds(state.id, tool)) return true;
    return (
      purpose === 'compensate' && task !== undefined && this.callsOf(task, strength).includes(tool)
    );
  }

  pathWithout(tool: string, { state }: CallSite): Edge[] {
    return this.called.offered.pathWithout(state.id, tool);
  }

  /** Whether the task's own call is one of `tool`. */
  isCallOf(tool: string, task: Task): boolean {
    return this.namesOf(task).includes(tool);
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
    for (const task of this.workflow.states.flatMap(exitsOf).flatMap(tasksOf)) {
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
    if (executor.kind === 'tool') {
      const { endpoint } = toolOf(this.workflow, executor.tool);
      return { tool: executor.tool, address: endpointAddress(endpoint, this.controls.services) };
    }
    if (executor.kind !== 'child' || !executor.join) return undefined;
    return { tool: executor.tool, address: childAddress(executor.route) };
  }

  private namesOf(task: Task): string[] {
    const callee = this.calleeOf(task);
    return callee ? this.controls.namesOf(callee.tool, callee.address) : [];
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
