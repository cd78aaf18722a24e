import { parse } from '@bufbuild/cel';
import type { Constant, Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import { pathOf, TYPE_NAMES, walk } from './syntax';

const written = new WeakMap<Constant, string>();

/** A `double` literal as it was written. The parser keeps only the nearest binary number. */
export const digitsOf = (constant: Constant): string =>
  written.get(constant) ?? String(Number(constant.constantKind.value));

/**
 * Parses CEL, and joins the names that have dots in them, which would otherwise be read as paths.
 */
export function parseExpression(source: string): Expr {
  const { expr: root, sourceInfo } = parse(source);
  const literal = /-?\d*\.?\d+(e[+-]?\d+)?/iy;
  walk(root, (expr) => {
    const { case: kind, value } = expr.exprKind;
    if (kind === 'constExpr' && value.constantKind.case === 'doubleValue') {
      literal.lastIndex = sourceInfo?.positions[String(expr.id)] ?? 0;
      const [digits] = literal.exec(source) ?? [];
      if (digits && Number(digits) === value.constantKind.value) written.set(value, digits);
    } else if (kind === 'callExpr' && value.function === 'quote') {
      if (pathOf(value.target)?.join('.') !== 'strings') return;
      [value.function, value.target] = ['strings.quote', undefined];
    } else if (kind === 'selectExpr' && /^(Timestamp|Duration)$/.test(value.field)) {
      const name = pathOf(expr)?.join('.') ?? '';
      if (!TYPE_NAMES.includes(name)) return;
      expr.exprKind = { case: 'identExpr', value: { $typeName: 'cel.expr.Expr.Ident', name } };
    }
  });
  return root;
}
