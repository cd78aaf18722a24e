import { exitsOf, type Signal, type State, tasksOf, type Transition } from '@interlock/plan';
import { rulesOf, type ToolsById } from './executor-rules';
import { closed, type Shape, shapeOf, TEXT } from './shapes';

export interface Output {
  readonly name: string;
  /** Its shape, or with `isList` that of each item. */
  readonly shape?: Shape;
  readonly isList?: boolean;
  readonly hasLabels?: boolean;
}

/** The documents whose schemas describe outputs. */
export interface OutputSources {
  readonly tools: ToolsById;
  readonly signals: ReadonlyMap<string, Signal>;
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
export function outputsOf(transition: Transition, { tools, signals }: OutputSources): Output[] {
  const { step, actor, approval, argumentsSchema, work, pause, set } = transition;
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
  if (set) {
    outputs.push({
      name: step,
      shape: closed(Object.fromEntries(set.map(([name]) => [name, true]))),
    });
  } else if (pause?.kind === 'timer') outputs.push({ name: step, shape: closed({ until: TEXT }) });
  else if (pause?.kind === 'signal') {
    outputs.push({ name: step, shape: shapeOf(signals.get(pause.signal)?.schema) });
  } else if (!work && actor !== 'deterministic') {
    outputs.push({ name: step, shape: argumentsSchema ? shapeOf(argumentsSchema) : closed({}) });
  }
  if (approval?.form)
    outputs.push({ name: approval.form.output, shape: shapeOf(approval.form.schema) });
  return outputs;
}

/** A value that fits either form. A field that both have is left unchecked. */
function eitherForm(a: Shape | undefined, b: Shape | undefined): Shape | undefined {
  if (!a?.properties || !b?.properties) return undefined;
  const shared = Object.keys(a.properties).filter((name) =>
    Object.hasOwn(b.properties ?? {}, name),
  );
  const unchecked = Object.fromEntries(shared.map((name) => [name, true]));
  const isClosed = a.additionalProperties === false && b.additionalProperties === false;
  return {
    type: 'object',
    properties: { ...a.properties, ...b.properties, ...unchecked },
    required: [...(a.required ?? []), ...(b.required ?? [])],
    additionalProperties: isClosed
      ? false
      : a.additionalProperties || b.additionalProperties || undefined,
  };
}

/** Every output by name. One that several steps give has no single shape. */
export function outputsByName(
  states: readonly State[],
  sources: OutputSources,
): Map<string, Output> {
  const byName = new Map<string, Output>();
  for (const transition of new Set(states.flatMap(exitsOf))) {
    const isOfGate = transition.name !== transition.step && transition.name !== 'answer';
    for (const output of outputsOf(transition, sources)) {
      const { name, shape } = output;
      const earlier = byName.get(name);
      if (!earlier) byName.set(name, output);
      else if (!isOfGate) byName.set(name, { name });
      // A gate's output is the form of the move that was made.
      else if (transition.argumentsSchema) {
        byName.set(name, { name, shape: eitherForm(earlier.shape, shape) });
      }
    }
  }
  return byName;
}
