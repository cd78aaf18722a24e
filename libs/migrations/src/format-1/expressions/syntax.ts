import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import type { FieldPath } from '../plan';

const TYPE_NAMES = 'bool bytes double int list map null_type string type uint'.split(' ');

/** The key that a literal stands for, in an index or a map. */
export function keyOf(expr: Expr | undefined): string | undefined {
  if (expr?.exprKind.case !== 'constExpr') return undefined;
  const { case: kind, value } = expr.exprKind.value.constantKind;
  return kind === 'stringValue' || kind === 'int64Value' ? String(value) : undefined;
}

/** The path that an expression is, if it is a name with only fields and literal indexes after it. */
export function pathOf(expr: Expr | undefined): FieldPath | undefined {
  if (!expr) return undefined;
  const { case: kind, value } = expr.exprKind;
  if (kind === 'identExpr') return TYPE_NAMES.includes(value.name) ? undefined : [value.name];
  if (kind === 'selectExpr' && !value.testOnly) return pathOf(value.operand)?.concat(value.field);
  if (kind !== 'callExpr' || value.function !== '_[_]') return undefined;
  const key = keyOf(value.args[1]);
  return key === undefined ? undefined : pathOf(value.args[0])?.concat(key);
}

export interface References {
  /** Each path that it reads, as far as the path is literal. The first name is the variable. */
  readonly reads: FieldPath[];
  /** Each path that it only asks `has()` about. */
  readonly tests: FieldPath[];
  readonly functions: Set<string>;
}

export function referencesOf(root: Expr): References {
  const found: References = { reads: [], tests: [], functions: new Set() };

  const visit = (expr: Expr | undefined, bound: readonly string[]): void => {
    const isFree = (path: FieldPath): boolean => !bound.includes(path[0] ?? '');
    const visitAll = (parts: (Expr | undefined)[], names = bound): void =>
      parts.forEach((part) => visit(part, names));

    if (!expr) return;
    const path = pathOf(expr);
    const { case: kind, value } = expr.exprKind;
    if (path) {
      if (isFree(path)) found.reads.push(path);
    } else if (kind === 'selectExpr') {
      const tested = pathOf(value.operand)?.concat(value.field);
      if (!tested) visit(value.operand, bound);
      else if (isFree(tested)) found.tests.push(tested);
    } else if (kind === 'callExpr') {
      found.functions.add(value.function);
      visitAll([value.target, ...value.args]);
    } else if (kind === 'listExpr') {
      visitAll(value.elements);
    } else if (kind === 'structExpr') {
      for (const { keyKind, value: field } of value.entries) {
        visitAll([keyKind.case === 'mapKey' ? keyKind.value : undefined, field]);
      }
    } else if (kind === 'comprehensionExpr') {
      visitAll([value.iterRange, value.accuInit]);
      const inner = [...bound, value.iterVar, value.iterVar2, value.accuVar];
      visitAll([value.loopCondition, value.loopStep, value.result], inner);
    }
  };

  visit(root, []);
  return found;
}
