import {
  childWorkflow,
  compileExpression,
  exitsOf,
  type FieldPath,
  type Inputs,
  type Plan,
  type Task,
  tasksOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { CallSite } from '../flow/call-sites';

/** Stands for every field of a goal. */
export const WHOLE_GOAL = '*';

/** Where a value may come from. A service's or a script's reply, and a person's form, are trusted. */
export interface Origin {
  /** Whose words may be in it, as a message says so. */
  words?: string;
  /** The goal fields that may be in it. A child's goal can hold its parent's model's words. */
  readonly goal: Set<string>;
}

interface Producer {
  readonly transition: Transition;
  readonly task?: Task;
}

/** Traces values back through one workflow. */
export class Origins {
  private readonly producers = new Map<string, Producer[]>();
  private readonly tasks: Task[];
  private result: Origin | undefined;

  constructor(
    private readonly workflow: Workflow,
    private readonly plan: Plan,
    private readonly originsIn: (child: Workflow) => Origins,
  ) {
    const transitions = workflow.states.flatMap(exitsOf);
    this.tasks = transitions.flatMap(tasksOf);
    const add = (name: string, producer: Producer): void => {
      this.producers.set(name, [...(this.producers.get(name) ?? []), producer]);
    };
    for (const transition of transitions) {
      if (!transition.work) add(transition.step, { transition });
      for (const task of tasksOf(transition)) add(task.name, { transition, task });
    }
  }

  /** The origin of one field of the request that a site sends. */
  ofField(site: CallSite, field: string): Origin {
    const origin: Origin = { goal: new Set() };
    const { task, purpose, child, input, transition } = site;
    const isQuery = purpose === 'task' && task?.executor.kind === 'tool' && task.executor.query;
    if (field === 'query' && isQuery) origin.words = `the query that a model writes`;
    else if (field === 'notes' && child === undefined && !input.some(([name]) => name === field)) {
      const { session, longTerm } = this.workflow;
      const worded = this.tasks.some(
        ({ executor }) => executor.kind === 'model' || executor.kind === 'child',
      );
      if (worded || session || longTerm)
        origin.words = "the notes, which can hold a model's words,";
    } else if (transition?.work?.kind === 'prefetch') origin.goal.add(WHOLE_GOAL);
    else this.traceField(input, field, transition, origin, new Set());
    return origin;
  }

  private ofResult(): Origin {
    if (this.result) return this.result;
    const origin: Origin = { goal: new Set() };
    const answering = this.tasks.find(({ executor }) => executor.kind === 'model');
    for (const { ending } of this.workflow.states) {
      if (ending?.status !== 'completed') continue;
      if (ending.result) this.trace(ending.result, undefined, origin, new Set());
      else if (answering) origin.words ??= `the model's answer at ${quoted(answering.name)}`;
    }
    return (this.result = origin);
  }

  private traceField(
    input: Inputs,
    field: string,
    at: Transition | undefined,
    origin: Origin,
    seen: Set<Task>,
  ): void {
    const sources = input.filter(([name]) => name === field || field === WHOLE_GOAL);
    for (const [, source] of sources) this.trace(source, at, origin, seen);
    if (sources.length === 0 || field === WHOLE_GOAL) origin.goal.add(field);
  }

  private trace(source: string, at: Transition | undefined, origin: Origin, seen: Set<Task>): void {
    for (const path of compileExpression(source).reads) {
      const [root, name] = path;
      if (root === 'goal') origin.goal.add(name ?? WHOLE_GOAL);
      else if (root === 'args' && at?.actor === 'agent') {
        origin.words ??= `the agent's arguments to ${quoted(at.name)}`;
      } else if (root === 'item' && at?.work?.kind === 'for_each') {
        this.trace(at.work.list, undefined, origin, seen);
      } else if (root === 'outputs') {
        const producers =
          name === undefined ? [...this.producers.values()].flat() : this.producers.get(name);
        for (const producer of producers ?? []) this.traceOutput(producer, path, origin, seen);
      }
    }
  }

  private traceOutput(
    { transition, task }: Producer,
    path: FieldPath,
    origin: Origin,
    seen: Set<Task>,
  ): void {
    const executor = task?.executor;
    if (!task && transition.actor === 'agent' && transition.argumentsSchema) {
      origin.words ??= `the agent's arguments to ${quoted(transition.name)}`;
    } else if (task && executor?.kind === 'model' && executor.role !== 'query_formulation') {
      origin.words ??= `the model's answer at ${quoted(task.name)}`;
    } else if (task && executor?.kind === 'child' && executor.join && !seen.has(task)) {
      if (path[2] === 'run_id' || path[2] === 'status') return;
      seen.add(task);
      const result = this.originsIn(childWorkflow(this.plan, executor.route)).ofResult();
      origin.words ??= result.words && `${result.words} in route ${quoted(executor.route)}`;
      for (const field of result.goal)
        this.traceField(executor.input, field, transition, origin, seen);
    }
  }
}
