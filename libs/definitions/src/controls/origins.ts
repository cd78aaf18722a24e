import {
  childWorkflow,
  compileExpression,
  type Executor,
  exitsOf,
  type FieldPath,
  type Inputs,
  type Plan,
  type Task,
  tasksOf,
  toolOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import { quoted } from '@interlock/text';
import { type CallSite, passedFieldsOf } from '../flow/call-sites';
import { movesByDecision, type Producer, producersByOutput } from './producers';

/** Stands for every field of a goal. */
export const WHOLE_GOAL = '*';

/** Where a value may come from. A service's or a script's reply, a signal's data and a person's form are trusted. */
export interface ValueOrigin {
  /**
   * Set if a model's or an agent's text may be in it. It describes the source, for an error
   * message.
   */
  untrustedText?: string;
  /** A person's arguments or comment may be in it. */
  isSupplied?: boolean;
  /** The goal fields that may be in it. A child's goal can hold text from its parent's model. */
  readonly goal: Set<string>;
}

/** How a request is built: by `input`, over the goal's fields that are `passed` (absent for all). */
interface RequestFields {
  readonly input: Inputs;
  readonly passed: readonly string[] | undefined;
}

/**
 * The children and the computed values that a trace has met. A loop can lead back to them. A value
 * holds the work of tracing it, which is done later: a long chain of `set` would overflow the stack.
 */
type Traced = Map<object, (() => void) | undefined>;

function traceFully(start: (seen: Traced) => void): void {
  const seen: Traced = new Map();
  start(seen);
  for (const work of seen.values()) work?.();
}

/** Whether a task's output or error can hold text that a model wrote. Such text is not trusted. */
const MAY_HOLD_MODEL_TEXT: Record<Executor['kind'], boolean> = {
  tool: false,
  script: false,
  model: true,
  child: true,
};

/** Only a question's move has a name other than its step's, among an agent's moves. */
const describeArguments = ({ name, step }: Transition): string =>
  name === step
    ? `the agent's arguments to ${quoted(name)}`
    : `the initiator's answer at ${quoted(step)}`;

/** Traces values back through one workflow. */
export class Origins {
  private readonly producers: Map<string, Producer[]>;
  private readonly tasks: Task[];
  private readonly transitions: Transition[];
  private readonly moves: Map<string, Transition[]>;
  private result: ValueOrigin | undefined;

  constructor(
    private readonly workflow: Workflow,
    private readonly plan: Plan,
    private readonly originsIn: (child: Workflow) => Origins,
  ) {
    this.transitions = workflow.states.flatMap(exitsOf);
    this.tasks = this.transitions.flatMap(tasksOf);
    this.producers = producersByOutput(this.transitions);
    this.moves = movesByDecision(workflow);
  }

  /** The origin of one field of the request that a site sends. */
  ofField(site: CallSite, field: string): ValueOrigin {
    const origin: ValueOrigin = { goal: new Set() };
    const { task, purpose, child, input, transition } = site;
    const passed = passedFieldsOf(
      site,
      child === undefined ? toolOf(this.workflow, site.tool) : undefined,
    );
    const isQuery = purpose === 'task' && task?.executor.kind === 'tool' && task.executor.query;
    if (field === 'query' && isQuery) origin.untrustedText = `the query that a model writes`;
    else if (field === 'notes' && child === undefined && !input.some(([name]) => name === field)) {
      if (passed?.includes(field) ?? true) this.traceNotes(origin);
    } else if (transition?.work?.kind === 'prefetch') origin.goal.add(WHOLE_GOAL);
    else traceFully((seen) => this.traceField({ input, passed }, field, transition, origin, seen));
    return origin;
  }

  /** Whether a person's arguments or comment may be anywhere in the request that a site sends. */
  isSupplied(site: CallSite): boolean {
    return [WHOLE_GOAL, 'notes'].some((field) => this.ofField(site, field).isSupplied);
  }

  private traceNotes(origin: ValueOrigin): void {
    const { session, longTerm, notesArguments } = this.workflow;
    const hasModelText = this.tasks.some(({ executor }) => MAY_HOLD_MODEL_TEXT[executor.kind]);
    if (hasModelText || session || longTerm)
      origin.untrustedText = "the notes, which can hold a model's words,";
    for (const { actor, argumentsSchema, approval } of notesArguments ? this.transitions : []) {
      if (argumentsSchema && actor === 'agent')
        origin.untrustedText ??= "the notes, which can hold an agent's arguments,";
      if ((argumentsSchema && actor === 'human') || approval?.form) origin.isSupplied = true;
    }
  }

  private ofResult(): ValueOrigin {
    if (this.result) return this.result;
    const origin: ValueOrigin = { goal: new Set() };
    const answering = this.tasks.find(({ executor }) => executor.kind === 'model');
    for (const { ending } of this.workflow.states) {
      if (ending?.status !== 'completed') continue;
      const { result } = ending;
      if (result) traceFully((seen) => this.trace(result, undefined, origin, seen));
      else if (answering)
        origin.untrustedText ??= `the model's answer at ${quoted(answering.name)}`;
    }
    return (this.result = origin);
  }

  private traceField(
    { input, passed }: RequestFields,
    field: string,
    at: Transition | undefined,
    origin: ValueOrigin,
    seen: Traced,
  ): void {
    const sources = input.filter(([name]) => name === field || field === WHOLE_GOAL);
    for (const [, source] of sources) this.trace(source, at, origin, seen);
    const fromGoal = field === WHOLE_GOAL ? (passed ?? [field]) : [field];
    for (const name of fromGoal) {
      const isReplaced = input.some(([given]) => given === name);
      if (!isReplaced && (passed?.includes(name) ?? true)) origin.goal.add(name);
    }
  }

  private trace(
    source: string,
    at: Transition | undefined,
    origin: ValueOrigin,
    seen: Traced,
  ): void {
    for (const path of compileExpression(source).reads) {
      const [root, name] = path;
      if (root === 'goal') origin.goal.add(name ?? WHOLE_GOAL);
      else if (root === 'args' && at?.actor === 'agent') {
        origin.untrustedText ??= describeArguments(at);
      } else if (root === 'args') origin.isSupplied = true;
      else if (root === 'decisions') this.traceDecision(path, origin);
      else if (root === 'calls') this.traceCall(path, origin);
      else if (root === 'item' && at?.work?.kind === 'for_each') {
        this.trace(at.work.list, undefined, origin, seen);
      } else if (root === 'outputs') {
        const producers =
          name === undefined ? [...this.producers.values()].flat() : this.producers.get(name);
        for (const producer of producers ?? []) this.traceOutput(producer, path, origin, seen);
      }
    }
  }

  /** Only a decision's comments are free text. */
  private traceDecision([, name, field = 'comments']: FieldPath, origin: ValueOrigin): void {
    if (field !== 'comments') return;
    const moves = name === undefined ? [...this.moves.values()].flat() : this.moves.get(name);
    for (const move of moves ?? []) {
      if (move.actor === 'agent')
        origin.untrustedText ??= `the agent's comment on ${quoted(move.name)}`;
      if (move.actor === 'human' || move.approval) origin.isSupplied = true;
    }
  }

  /** The error of a model's call or of a child may quote an answer. */
  private traceCall([, name, field, detail]: FieldPath, origin: ValueOrigin): void {
    if (field === 'status' || detail === 'code') return;
    for (const transition of this.transitions) {
      const task = tasksOf(transition).find(
        ({ name: own, executor }) =>
          [undefined, own, transition.step].includes(name) && MAY_HOLD_MODEL_TEXT[executor.kind],
      );
      if (task)
        origin.untrustedText ??= `the error of ${quoted(task.name)}, which can quote a model,`;
    }
  }

  /** The output of a `set` or of a timer comes from what its expressions read. */
  private traceComputed(
    transition: Transition,
    [, , field]: FieldPath,
    origin: ValueOrigin,
    seen: Traced,
  ): void {
    const { pause, set = [] } = transition;
    const follow = (part: object, source: string | undefined): void => {
      if (source === undefined || seen.has(part)) return;
      seen.set(part, () => this.trace(source, transition, origin, seen));
    };
    if (pause?.kind === 'timer') follow(pause, pause.until.at);
    for (const entry of set) if (entry[0] === (field ?? entry[0])) follow(entry, entry[1]);
  }

  private traceOutput(
    { transition, task, isForm }: Producer,
    path: FieldPath,
    origin: ValueOrigin,
    seen: Traced,
  ): void {
    const { actor, argumentsSchema, pause, set } = transition;
    if (!task && !isForm && (pause ?? set))
      return this.traceComputed(transition, path, origin, seen);
    if (isForm || (!task && actor === 'human')) origin.isSupplied = true;
    else if (!task && actor === 'agent' && argumentsSchema) {
      origin.untrustedText ??= describeArguments(transition);
    }
    if (!task || !MAY_HOLD_MODEL_TEXT[task.executor.kind]) return;

    const { executor } = task;
    if (executor.kind !== 'child') {
      // A query is sent to a tool, and is not an output.
      const isQuery = executor.kind === 'model' && executor.role === 'query_formulation';
      if (!isQuery) origin.untrustedText ??= `the model's answer at ${quoted(task.name)}`;
      return;
    }
    if (!executor.join || seen.has(task) || path[2] === 'run_id' || path[2] === 'status') return;
    seen.set(task, undefined);
    const result = this.originsIn(childWorkflow(this.plan, executor.route)).ofResult();
    origin.untrustedText ??=
      result.untrustedText && `${result.untrustedText} in route ${quoted(executor.route)}`;
    origin.isSupplied ||= result.isSupplied;
    const request = { input: executor.input, passed: executor.fields };
    for (const field of result.goal) this.traceField(request, field, transition, origin, seen);
  }
}
