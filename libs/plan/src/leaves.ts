import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import { compileExpression } from './expressions/compile-expression';
import { type Bound, sourcesOf } from './expressions/deep-reads';
import { parseExpression } from './expressions/parse-expression';
import { keyOf, macroOf } from './expressions/syntax';
import type { FieldPath } from './terms';

/** One value inside the maps and lists that an expression writes out, or one that it may choose. */
export interface Leaf {
  /** Where it is in the expression's value. A list's items have the list's own path. */
  readonly path: FieldPath;
  /** The values that it is made from. */
  readonly sources: readonly FieldPath[];
}

function leavesIn(expr: Expr, path: FieldPath, bound: Bound): Leaf[] {
  const { case: kind, value } = expr.exprKind;
  const inEach = (parts: Expr[]): Leaf[] => parts.flatMap((part) => leavesIn(part, path, bound));
  if (kind === 'listExpr') return inEach(value.elements);
  if (kind === 'callExpr' && value.function === '_?_:_') return inEach(value.args.slice(1));
  const macro = macroOf(expr);
  const lists = macro ? sourcesOf(macro.range, bound) : [];
  if (macro?.value && lists.length > 0) {
    const { variable, value: item } = macro;
    return lists.flatMap((list) =>
      leavesIn(item, path, new Map(bound).set(variable, { path: [...list, '*'] })),
    );
  }
  if (kind !== 'structExpr') return [{ path, sources: sourcesOf(expr, bound) }];
  return value.entries.flatMap(({ keyKind, value: field }) => {
    const key = keyKind.case === 'mapKey' ? keyOf(keyKind.value) : undefined;
    return field && key !== undefined ? leavesIn(field, [...path, key], bound) : [];
  });
}

/** An expression that writes out no map or list, and has no choice, is its own only leaf. */
export function leavesOf(source: string): Leaf[] {
  const { path } = compileExpression(source);
  return path ? [{ path: [], sources: [path] }] : leavesIn(parseExpression(source), [], new Map());
}
