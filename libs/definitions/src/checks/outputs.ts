import { exitsOf, type State, tasksOf, type Transition } from '@interlock/plan';
import { rulesOf, type ToolsById } from './executor-rules';
import { closed, type Shape, shapeOf, TEXT } from './shapes';

export interface Output {
  readonly name: string;
  /** Its shape, or with `isList` that of each item. */
  readonly shape?: Shape;
  readonly isList?: boolean;
  readonly hasLabels?: boolean;
}

const PACK = closed({
  chunks: { type: 'array', items: closed({ corpus: TEXT, id: TEXT, text: TEXT }) },
});

export const ERROR = closed({ code: TEXT, message: TEXT, body: true });

/** A failed item has only `error`. */
const orError = (shape: Shape | undefined): Shape | undefined =>
  shape?.properties && {
    ...shape,
    properties: { ...shape.properties, error: 'error' in shape.properties || ERROR },
  };

/** What a transition has added to `outputs` once it is taken. */
export function outputsOf(transition: Transition, tools: ToolsById): Output[] {
  const { step, actor, approval, argumentsSchema, work } = transition;
  const mayFail = work?.kind === 'for_each' && work.onItemFailure === 'continue';
  const outputs: Output[] = tasksOf(transition)
    .filter(({ executor }) => executor.kind !== 'model' || executor.role !== 'query_formulation')
    .map(({ name, executor }) => ({
      name,
      shape: mayFail
        ? orError(rulesOf(executor).outputShape(tools))
        : rulesOf(executor).outputShape(tools),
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
export function outputsByName(states: readonly State[], tools: ToolsById): Map<string, Output> {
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
