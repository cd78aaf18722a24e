// A form that is shown beside a request must not seem to edit a field that it leaves alone.
import type { JsonText } from '@interlock/json';
import { exitsOf, type FieldPath, type State, tasksOf, type Transition } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { type Compilation, placeOf } from '../compile/compilation';
import { fieldNamesOf } from '../documents/schemas';
import type { Flow } from '../flow/flow';
import { callStateOf } from '../flow/gated-calls';
import { rulesOf } from './executor-rules';
import { validExpression } from './parse-expression';

interface Form {
  readonly schema: JsonText;
  /** Where an expression finds what was entered. */
  readonly path: FieldPath;
  /** It approves nothing, so it may share a name with a field of a read. */
  readonly writesOnly?: boolean;
  /** The transitions whose requests are shown with it. */
  readonly shown: readonly Transition[];
}

function formsOf(transition: Transition, flow: Flow): Form[] {
  const {
    actor,
    step,
    target,
    argumentsSchema: schema,
    approval,
    approvesTarget,
    work,
  } = transition;
  const forms: Form[] = [];
  if (approval?.form) {
    forms.push({
      schema: approval.form.schema,
      path: ['outputs', approval.form.output],
      shown: [transition],
    });
  }
  if (schema && actor === 'human' && work)
    forms.push({ schema, path: ['args'], shown: [transition] });
  if (schema && approvesTarget) {
    const calls = callStateOf(target, flow.states)?.transitions ?? [];
    forms.push({
      schema,
      path: ['outputs', step],
      shown: calls.filter((call) => call.actor === 'deterministic'),
    });
  } else if (schema && actor === 'human' && !work && !transition.pause && !transition.set) {
    const calls = flow.states.get(target)?.transitions ?? [];
    const shown = calls.filter((call) => call.actor === 'deterministic');
    forms.push({ schema, path: ['outputs', step], shown, writesOnly: true });
  }
  return forms;
}

function feeds(entered: FieldPath, source: string | undefined, list?: string): boolean {
  return (validExpression(source)?.reads ?? []).some((path) =>
    path[0] === 'item'
      ? feeds(entered, list)
      : path.every((name, index) => name === (entered[index] ?? name)),
  );
}

const spelt = (path: FieldPath): string =>
  path.reduce((text, name) =>
    /^[a-z_]\w*$/i.test(name) ? `${text}.${name}` : `${text}[${JSON.stringify(name)}]`,
  );

function checkForm(
  { schema, path, shown, writesOnly }: Form,
  state: State,
  owner: Transition,
  compilation: Compilation,
): void {
  const place = placeOf(compilation, state.id, owner.name);
  const names = new Set(fieldNamesOf(schema));
  const { tools } = compilation.attachments;
  for (const call of shown) {
    const list = call.work?.kind === 'for_each' ? call.work.list : undefined;
    for (const task of tasksOf(call)) {
      const rules = rulesOf(task.executor);
      if (writesOnly && !rules.mayWrite(tools)) continue;
      const input = new Map(task.executor.input);
      for (const name of new Set(rules.requestFields(tools, compilation.goalSchema))) {
        const entered = [...path, name];
        if (!place || !names.has(name) || feeds(entered, input.get(name), list)) continue;
        const message = `the form has a field ${quoted(name)}, and so has the request of ${quoted(task.name)}, but what is entered is not sent; write "input: { ${name}: ${spelt(entered)} }" on ${quoted(task.name)}, or rename the form's field`;
        compilation.problems.error(place, 'FORM_FIELD_NOT_SENT', message);
      }
    }
  }
}

export function checkForms(flow: Flow, compilation: Compilation): void {
  for (const state of flow.graph.states) {
    for (const transition of exitsOf(state)) {
      for (const form of formsOf(transition, flow)) checkForm(form, state, transition, compilation);
    }
  }
}
