import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import type { FieldPath } from '../terms';
import { keyOf, type Macro, macroOf, partsOf, pathOf } from './syntax';

/** Where a value lies in the variables. A filtered list no longer has its items' positions. */
interface ReadPath {
  readonly path: FieldPath;
  readonly filtered?: boolean;
}

/** The macro variables in scope. One that ranges over a computed list has no origin. */
type Bound = ReadonlyMap<string, ReadPath | undefined>;

/** Each path whose whole value an expression may use. `*` stands for any item or field. */
export function deepReadsOf(root: Expr): FieldPath[] {
  const reads: FieldPath[] = [];
  const ranges: FieldPath[] = [];

  function read(expr: Expr | undefined, bound: Bound): void {
    const origin = expr && follow(expr, bound);
    if (origin) reads.push(origin.path);
  }

  function followMacro(macro: Macro, bound: Bound): ReadPath | undefined {
    const list = follow(macro.range, bound)?.path;
    const inner = new Map(bound).set(macro.variable, list && { path: [...list, '*'] });
    if (list) ranges.push(list);
    read(macro.test, inner);
    const kept = pathOf(macro.value);
    if (kept?.length === 1 && kept[0] === macro.variable) {
      return list && { path: list, filtered: true };
    }
    read(macro.value, inner);
    return undefined;
  }

  /** Returns the origin of a value that is passed on as it is, and notes all else that is read. */
  function follow(expr: Expr, bound: Bound): ReadPath | undefined {
    const macro = macroOf(expr);
    if (macro) return followMacro(macro, bound);
    const { case: kind, value } = expr.exprKind;
    const parts = partsOf(expr);
    if (kind === 'identExpr') {
      const path = pathOf(expr);
      return bound.has(value.name) ? bound.get(value.name) : path && { path };
    }
    if (kind === 'selectExpr') {
      const from = parts[0] && follow(parts[0], bound);
      return from && !value.testOnly ? { path: [...from.path, value.field] } : undefined;
    }
    if (kind === 'callExpr' && value.function === '_[_]') {
      const from = parts[0] && follow(parts[0], bound);
      read(parts[1], bound);
      return from && { path: [...from.path, from.filtered ? '*' : (keyOf(parts[1]) ?? '*')] };
    }
    for (const part of parts) read(part, bound);
    return undefined;
  }

  read(root, new Map());
  // A macro that looks at no item still learns how many there are.
  for (const list of ranges) {
    if (!reads.some((path) => list.every((name, at) => path[at] === name))) reads.push(list);
  }
  return [...new Map(reads.map((path) => [JSON.stringify(path), path])).values()];
}
