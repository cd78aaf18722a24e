import {
  type CompiledExpression,
  compileExpression,
  ExpressionError,
  type FieldPath,
} from '@interlock/plan';
import { didYouMean, nearest, quoted } from '@interlock/text';
import type { Compilation, ExpressionUse, Scope } from '../compile/compilation';
import { fieldPathOf } from '../documents/field-paths';
import { Certainties } from '../flow/certainties';
import { describePath } from '../flow/describe-path';
import type { Flow } from '../flow/flow';
import type { Place } from '../problems';
import { checkBranch } from './branches';
import { type Output, outputsByName, outputsOf } from './outputs';
import { follow, type Found, itemShape, type Shape, shapeOf, typesOf } from './shapes';

const LONGEST_EXPRESSION = 10_000;

function compiled(source: string): CompiledExpression | string {
  if (source.length > LONGEST_EXPRESSION)
    return `it is longer than ${LONGEST_EXPRESSION} characters`;
  try {
    return compileExpression(source);
  } catch (error) {
    if (error instanceof ExpressionError) return error.message.slice(-300);
    throw error;
  }
}

function valid(source: string | undefined): CompiledExpression | undefined {
  const expression = source === undefined ? undefined : compiled(source);
  return typeof expression === 'string' ? undefined : expression;
}

/** Whether it asks `has(outputs.name)` or looks at all of `outputs`, as `in` does. */
const asksFor = (expression: CompiledExpression | undefined, name: string): boolean =>
  !!expression &&
  (expression.tests.some(
    (path) => path.length === 2 && path[0] === 'outputs' && path[1] === name,
  ) ||
    expression.reads.some((path) => path.length === 1 && path[0] === 'outputs'));

const variablesIn = (scope: Scope | undefined): string[] =>
  ['goal', scope && 'outputs', scope?.args && 'args', scope?.list && 'item'].flatMap(
    (name) => name || [],
  );

const overlap = (a: readonly string[], b: readonly string[]): boolean => {
  const widened = (type: string): string => (type === 'integer' ? 'number' : type);
  return a.some((type) => b.map(widened).includes(widened(type)));
};

/** Checks each expression against what is in its scope on every path, and against declared schemas. */
export class ExpressionChecker {
  private readonly outputs: Map<string, Output>;
  private readonly produced: Certainties;
  private readonly goal: Shape | undefined;

  constructor(
    private readonly flow: Flow,
    private readonly compilation: Compilation,
  ) {
    const { tools } = compilation.attachments;
    this.goal = shapeOf(compilation.route?.content.goal_schema);
    this.outputs = outputsByName(flow.graph.states, tools);
    this.produced = new Certainties(flow, ({ kind, transition }) =>
      kind === 'taken' && transition ? outputsOf(transition, tools).map(({ name }) => name) : [],
    );
  }

  check(): void {
    const { expressions, route } = this.compilation;
    for (const use of expressions) this.expression(use);
    route?.content.redact?.forEach((text, index) => {
      const path = fieldPathOf(text) ?? [];
      if (path[0] !== 'goal' && (path[0] !== 'outputs' || path[1] === '*')) return;
      const place = route.place.at('redact', index);
      if (this.isKnown(path, place, { state: '' }))
        this.report(this.find(path, undefined, true), place);
    });
  }

  private expression({ source, place, scope, types }: ExpressionUse): void {
    const { problems } = this.compilation;
    const expression = compiled(source);
    if (typeof expression === 'string') {
      const hint = /^[\w.]+ [\w ]/.test(source) ? `; constant text is written '"like this"'` : '';
      return problems.error(place, 'INVALID_EXPRESSION', `this is not CEL: ${expression}${hint}`);
    }
    for (const path of [...expression.reads, ...expression.tests]) {
      if (!this.isKnown(path, place, scope)) return;
      this.report(this.find(path, scope), place);
      const needed = expression.reads.includes(path) || path.length > 2;
      if (scope && needed) this.expectProduced(path, expression, place, scope);
    }

    const { path } = expression;
    const shape = path && this.find(path, scope).shape;
    const given = typesOf(shape);
    if (given && types && !overlap(given, types)) {
      const message = `${source} is of type ${given.join(' or ')}, but ${types.join(' or ')} is needed here`;
      problems.error(place, 'TYPE_MISMATCH', message);
    }
    const state = scope && this.flow.from(scope.state)[0]?.from;
    if (state?.switch && shape?.enum) {
      const areLabels = path?.[0] === 'outputs' && !!this.outputs.get(path[1] ?? '')?.hasLabels;
      checkBranch(state, shape.enum, areLabels, this.compilation);
    }
  }

  private isKnown([root = '', name]: FieldPath, place: Place, scope: Scope | undefined): boolean {
    const { problems } = this.compilation;
    const variables = variablesIn(scope);
    if (!variables.includes(root)) {
      const slip = nearest(root, variables);
      const hint = slip ? `did you mean "${slip}"?` : `constant text is written '"like this"'`;
      const message = `there is no ${quoted(root)} here, only ${variables.join(', ')}; ${hint}`;
      problems.error(place, 'UNKNOWN_VARIABLE', message);
    } else if (root === 'outputs' && name !== undefined && !this.outputs.has(name)) {
      const message = `no step gives the output ${quoted(name)}${didYouMean(name, this.outputs.keys())}`;
      problems.error(place, 'UNKNOWN_OUTPUT', message);
    } else return true;
    return false;
  }

  private find(path: FieldPath, scope: Scope | undefined, wild = false): Found {
    const [root, name = ''] = path;
    if (root === 'goal') return follow(this.goal, path, 1, wild);
    if (root === 'args') return follow(shapeOf(scope?.args), path, 1);
    if (root === 'item') {
      const list = valid(scope?.list)?.path;
      return follow(list && itemShape(this.find(list, undefined).shape), path, 1);
    }
    const { shape, isList } = this.outputs.get(name) ?? {};
    const whole = isList && scope?.finished !== name ? { type: 'array', items: shape } : shape;
    return follow(whole, path, 2, wild);
  }

  private report({ misfit }: Found, place: Place): void {
    if (!misfit) return;
    const severity = misfit.certain ? 'error' : 'warning';
    this.compilation.problems.report(place, severity, 'UNKNOWN_FIELD', misfit.message);
  }

  private expectProduced(
    [root, name]: FieldPath,
    expression: CompiledExpression,
    place: Place,
    scope: Scope,
  ): void {
    if (root !== 'outputs' || name === undefined || this.produced.holds(scope.state, name)) return;
    if (
      scope.finished !== undefined &&
      [scope.finished, `${scope.finished}_approval`].includes(name)
    )
      return;
    if (asksFor(expression, name) || asksFor(valid(scope.guard), name)) return;
    const state = this.flow.graph.states.find(({ id }) => id === scope.state);
    const path = state && describePath(this.produced.pathWithout(scope.state, name), state);
    const message = `outputs.${name} is read, but this path does not produce it: ${path}; test has(outputs.${name}) first`;
    this.compilation.problems.error(place, 'OUTPUT_NOT_PRODUCED', message);
  }
}
