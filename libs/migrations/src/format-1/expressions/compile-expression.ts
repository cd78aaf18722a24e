import { type CelEnv, celEnv, type CelInput, isCelError, parse, plan } from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import { arrayOf, type JsonNode, type JsonText, objectOf } from '@interlock/json';
import { LRUCache } from 'lru-cache';
import type { FieldPath } from '../plan';
import { ARITHMETIC, watchRounding } from './arithmetic';
import { fromCel, toCel, toCelFields } from './cel-values';
import { ExpressionError } from './expression-error';
import { keyOf, pathOf, type References, referencesOf } from './syntax';

export interface Scope {
  readonly goal: JsonNode;
  readonly outputs: ReadonlyMap<string, JsonNode>;
  readonly args?: JsonNode;
  readonly item?: JsonNode;
}

type Evaluate = (scope: Scope) => JsonText;

export interface CompiledExpression extends Pick<References, 'reads' | 'tests'> {
  /** Present when the whole expression is one path. */
  readonly path?: FieldPath;
  /** Throws `ExpressionError`. */
  readonly evaluate: Evaluate;
}

let env: CelEnv | undefined;
const environment = (): CelEnv => (env ??= celEnv({ funcs: [...strings, ...ARITHMETIC] }));

/** Most expressions are only this, and need no parser. CEL takes none of its four words as a field. */
const DOTTED_PATH = /^(goal|outputs|args|item)(\.(?!(true|false|null|in)\b)[a-z_]\w*)*$/i;

function lookUp(path: FieldPath, scope: Scope): JsonText {
  const [root, first] = path;
  if (root === 'outputs' && first === undefined) {
    return objectOf(Array.from(scope.outputs, ([name, node]) => [name, node.json]));
  }
  let known = root === 'outputs' ? 2 : 1;
  let node = root === 'outputs' ? scope.outputs.get(first ?? '') : variable(root, scope);
  for (; node && known < path.length; known += 1) node = node.at(path[known] ?? '');
  if (!node) throw new ExpressionError(`there is no ${path.slice(0, known).join('.')}`);
  return node.json;
}

const variable = (name: string | undefined, scope: Scope): JsonNode | undefined =>
  name === 'goal' || name === 'args' || name === 'item' ? scope[name] : undefined;

/** Converts only the fields that the expression names, so its cost does not grow with the run. */
function bind(paths: readonly FieldPath[], scope: Scope): Record<string, CelInput> {
  const named = (root: string, fields: ReadonlyMap<string, JsonNode>): CelInput => {
    const names = paths.filter(([first]) => first === root).map(([, name]) => name);
    if (names.includes(undefined)) return toCelFields(fields);
    return toCelFields(
      names.flatMap((name = '') => {
        const node = fields.get(name);
        return node ? [[name, node] as const] : [];
      }),
    );
  };
  return {
    goal: named('goal', scope.goal.fields),
    outputs: named('outputs', scope.outputs),
    ...(scope.args && { args: toCel(scope.args) }),
    ...(scope.item && { item: toCel(scope.item) }),
  };
}

function computed(expr: Expr): Evaluate {
  const program = plan(environment(), expr);
  const { reads, tests } = referencesOf(expr);
  const paths = [...reads, ...tests];
  return (scope) => {
    const { value, rounded } = watchRounding(() => program(bind(paths, scope)));
    if (isCelError(value)) throw value;
    // A comparison may pass through a rounded ratio. A value that could be sent may not.
    if (rounded && typeof value !== 'boolean') {
      throw new ExpressionError(
        'it has no exact value; use divide(a, b, places) or round(a, places)',
      );
    }
    return fromCel(value);
  };
}

/** Paths are copied as text, even inside a list, a map or a `?:`, so `10.10` stays `10.10`. */
function evaluatorOf(expr: Expr): Evaluate {
  const path = pathOf(expr);
  if (path) return (scope) => lookUp(path, scope);

  const { case: kind, value } = expr.exprKind;
  if (kind === 'listExpr') {
    const items = value.elements.map(evaluatorOf);
    return (scope) => arrayOf(items.map((item) => item(scope)));
  }
  if (kind === 'structExpr' && !value.messageName) {
    const fields = new Map<string, Evaluate>();
    for (const { keyKind, value: field } of value.entries) {
      const key = keyKind.case === 'mapKey' ? keyOf(keyKind.value) : undefined;
      if (key === undefined || !field || fields.has(key)) return computed(expr);
      fields.set(key, evaluatorOf(field));
    }
    return (scope) => objectOf(Array.from(fields, ([key, field]) => [key, field(scope)]));
  }
  if (kind === 'callExpr' && value.function === '_?_:_') {
    const [condition, then, otherwise] = value.args.map(evaluatorOf);
    if (condition && then && otherwise) {
      return (scope) => (asBoolean(condition(scope)) ? then : otherwise)(scope);
    }
  }
  return computed(expr);
}

function asBoolean(json: string): boolean {
  if (json !== 'true' && json !== 'false') throw new ExpressionError('it is not true or false');
  return json === 'true';
}

function explaining<T>(source: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new ExpressionError(`\`${source}\`: ${(cause as Error).message}`, { cause });
  }
}

function compile(source: string): CompiledExpression {
  if (DOTTED_PATH.test(source)) {
    const path = source.split('.');
    const evaluate: Evaluate = (scope) => explaining(source, () => lookUp(path, scope));
    return { reads: [path], tests: [], path, evaluate };
  }
  const { expr } = parse(source);
  const { reads, tests, functions } = referencesOf(expr);
  for (const name of functions) {
    if (/^[a-z]/i.test(name) && !environment().funcs.find(name))
      throw new Error(`there is no function ${name}`);
  }
  const evaluator = evaluatorOf(expr);
  const evaluate: Evaluate = (scope) => explaining(source, () => evaluator(scope));
  return { reads, tests, path: pathOf(expr), evaluate };
}

const compiled = new LRUCache<string, CompiledExpression>({
  max: 20_000,
  memoMethod: (source) => explaining(source, () => compile(source)),
});

/** Throws `ExpressionError` for bad syntax or an unknown function. */
export const compileExpression = (source: string): CompiledExpression => compiled.memo(source);

export const evaluate = (source: string, scope: Scope): JsonText =>
  compileExpression(source).evaluate(scope);

/** A guard's verdict. Any value but `true` or `false` throws, as a failed evaluation does. */
export function holds(source: string, scope: Scope): boolean {
  const json = evaluate(source, scope);
  return explaining(source, () => asBoolean(json));
}
