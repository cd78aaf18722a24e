import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import { compileExpression } from './expressions/compile-expression';
import { deepReadsOf } from './expressions/deep-reads';
import { parseExpression } from './expressions/parse-expression';
import { keyOf } from './expressions/syntax';
import type { FieldPath } from './terms';

/** One value inside the maps and lists that an expression writes out. */
export interface Leaf {
  /** Where it is in the expression's value. A list's items have the list's own path. */
  readonly path: FieldPath;
  readonly deepReads: readonly FieldPath[];
}

function leavesIn(expr: Expr, path: FieldPath): Leaf[] {
  const { case: kind, value } = expr.exprKind;
  if (kind === 'listExpr') return value.elements.flatMap((item) => leavesIn(item, path));
  if (kind !== 'structExpr') return [{ path, deepReads: deepReadsOf(expr) }];
  return value.entries.flatMap(({ keyKind, value: field }) => {
    const key = keyKind.case === 'mapKey' ? keyOf(keyKind.value) : undefined;
    return field && key !== undefined ? leavesIn(field, [...path, key]) : [];
  });
}

/** An expression that writes out no map or list is its own only leaf. */
export function leavesOf(source: string): Leaf[] {
  const { path, deepReads } = compileExpression(source);
  return path ? [{ path: [], deepReads }] : leavesIn(parseExpression(source), []);
}
