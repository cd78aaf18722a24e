// Traces a part of an expression's value back to the variables that it comes from.
import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import type { FieldPath } from '../terms';
import { parseExpression } from './parse-expression';
import { keyOf, macroOf, partsOf, pathOf } from './syntax';

/** Each value that may stand there, as the paths that it is made from. A copy has one path. */
export type Sources = readonly (readonly FieldPath[])[];

/** Any item of a list. It is left out of the result, since a redacted path needs no mark for one. */
const ITEM = Symbol('item');

/** A longer path is cut, and so stands for more. Without this, a path could grow for ever. */
const MAX_DEPTH = 12;

type Path = readonly (string | typeof ITEM)[];
type Variables = ReadonlyMap<string, (path: Path) => Sources>;

const distinct = <T>(all: readonly T[]): T[] => [
  ...new Map(all.map((each) => [JSON.stringify(each), each])).values(),
];

const inItem = (path: Path): Path => (path[0] === ITEM ? path.slice(1) : path);

function itemsOf(list: Expr, variables: Variables): (path: Path) => Sources {
  const known = new Map<string, Sources>();
  return (path) => {
    const key = JSON.stringify(path);
    const found = known.get(key) ?? distinct(trace(list, [ITEM, ...path], variables));
    known.set(key, found);
    return found;
  };
}

/** The steps that an index may take. One that is computed may be a list's or an object's. */
function stepsOf(index: Expr | undefined): Path {
  const key = keyOf(index);
  if (index?.exprKind.case !== 'constExpr') return [ITEM, '*'];
  const isText = index.exprKind.value.constantKind.case === 'stringValue';
  return [isText && key !== undefined ? key : ITEM];
}

function traceCall(name: string, parts: Expr[], path: Path, variables: Variables): Sources {
  const [first, ...others] = parts;
  const each = (exprs: Expr[]): Sources[] => exprs.map((expr) => trace(expr, path, variables));
  if (!first) return [];
  if (name === '_?_:_') return each(others).flat();
  if (name === '_[_]')
    return stepsOf(others[0]).flatMap((step) => trace(first, [step, ...path], variables));
  // The result is a list or an object, whose items and fields stay as they were.
  if (path.length > 0) return each(name === '_+_' ? parts : [first]).flat();
  const used = each(parts).filter((sources) => sources.length > 0);
  return used.length > 1 ? [distinct(used.flat(2))] : used.flat();
}

function trace(expr: Expr, whole: Path, variables: Variables): Sources {
  const path = whole.slice(0, MAX_DEPTH);
  const macro = macroOf(expr);
  if (macro) {
    const inner = new Map(variables).set(macro.variable, itemsOf(macro.range, variables));
    return macro.value ? trace(macro.value, inItem(path), inner) : [];
  }
  const { case: kind, value } = expr.exprKind;
  const parts = partsOf(expr);
  if (kind === 'identExpr') {
    const fields = path.filter((step) => step !== ITEM);
    return variables.get(value.name)?.(path) ?? (pathOf(expr) ? [[[value.name, ...fields]]] : []);
  }
  if (kind === 'selectExpr')
    return parts[0] && !value.testOnly ? trace(parts[0], [value.field, ...path], variables) : [];
  if (kind === 'callExpr') return traceCall(value.function, parts, path, variables);
  if (kind === 'listExpr') return parts.flatMap((item) => trace(item, inItem(path), variables));
  if (kind !== 'structExpr') return [];
  const [wanted = '*', ...rest] = path;
  return value.entries.flatMap(({ keyKind, value: field }) => {
    const key = keyKind.case === 'mapKey' ? keyOf(keyKind.value) : undefined;
    const isWanted = wanted === '*' || (key ?? wanted) === wanted;
    return field && isWanted ? trace(field, rest, variables) : [];
  });
}

/** What stands at `path` in the expression's value. `list` is the expression that `item` comes from. */
export function valueSources(expression: string, path: FieldPath, list?: string): Sources {
  const variables = new Map<string, (path: Path) => Sources>();
  for (const name of ['now', 'run', 'decisions']) variables.set(name, () => []);
  if (list !== undefined) variables.set('item', itemsOf(parseExpression(list), new Map(variables)));
  return distinct(trace(parseExpression(expression), path, variables));
}
