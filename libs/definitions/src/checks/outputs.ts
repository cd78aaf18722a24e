import {
  exitsOf,
  type Executor,
  type State,
  tasksOf,
  type Tool,
  type Transition,
} from '@interlock/plan';
import { closed, type Shape, shapeOf } from './shapes';

export interface Output {
  readonly name: string;
  /** Its shape, or with `isList` that of each item. */
  readonly shape?: Shape;
  readonly isList?: boolean;
  readonly hasLabels?: boolean;
}

export const TEXT: Shape = { type: 'string' };
const SCRIPT = closed({ exit_code: { type: 'integer' }, stdout: TEXT, stderr: TEXT, json: true });
export const CHILD_OUTPUT = closed({ run_id: TEXT, status: TEXT, result: true });
const PACK = closed({
  chunks: { type: 'array', items: closed({ corpus: TEXT, id: TEXT, text: TEXT }) },
});

export const ERROR = closed({ code: TEXT, message: TEXT, body: true });

type Tools = ReadonlyMap<string, Tool>;

function shapeFrom(executor: Executor, tools: Tools): Shape | undefined {
  if (executor.kind === 'script') return SCRIPT;
  if (executor.kind === 'child') return CHILD_OUTPUT;
  if (executor.kind === 'tool') return shapeOf(tools.get(executor.tool)?.outputSchema);
  if (executor.labels) return closed({ label: { ...TEXT, enum: executor.labels } });
  return executor.outputSchema ? shapeOf(executor.outputSchema) : closed({ text: TEXT });
}

/** A failed item has only `error`. */
const orError = (shape: Shape | undefined): Shape | undefined =>
  shape?.properties && {
    ...shape,
    properties: { ...shape.properties, error: 'error' in shape.properties || ERROR },
  };

/** What a transition has added to `outputs` once it is taken. */
export function outputsOf(transition: Transition, tools: Tools): Output[] {
  const { step, actor, approval, argumentsSchema, work } = transition;
  const mayFail = work?.kind === 'for_each' && work.onItemFailure === 'continue';
  const outputs: Output[] = tasksOf(transition)
    .filter(({ executor }) => executor.kind !== 'model' || executor.role !== 'query_formulation')
    .map(({ name, executor }) => ({
      name,
      shape: mayFail ? orError(shapeFrom(executor, tools)) : shapeFrom(executor, tools),
      isList: work?.kind === 'for_each',
      hasLabels: executor.kind === 'model' && executor.labels !== undefined,
    }));
  if (work?.kind === 'prefetch') outputs.push({ name: step, shape: PACK });
  if (!work && actor !== 'deterministic') {
    outputs.push({ name: step, shape: argumentsSchema ? shapeOf(argumentsSchema) : closed({}) });
  }
  if (approval?.form)
    outputs.push({ name: approval.form.output, shape: shapeOf(approval.form.schema) });
  return outputs;
}

/** Every output by name. One that several transitions give has no single shape. */
export function outputsByName(states: readonly State[], tools: Tools): Map<string, Output> {
  const byName = new Map<string, Output>();
  for (const transition of states.flatMap(exitsOf)) {
    for (const output of outputsOf(transition, tools)) {
      const { name } = output;
      if (!byName.has(name)) byName.set(name, output);
      // A gate's output is its form, which only `approve` fills in.
      else if (transition.name === transition.step) byName.set(name, { name });
    }
  }
  return byName;
}
