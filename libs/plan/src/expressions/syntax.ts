import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import type { FieldPath } from '../terms';

export const TYPE_NAMES: readonly string[] = [
  ...'bool bytes double int list map null_type string type uint'.split(' '),
  'google.protobuf.Timestamp',
  'google.protobuf.Duration',
];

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

/** A macro as it was written. `filter` is a `map` whose value is its own variable. */
export interface Macro {
  readonly name: 'all' | 'exists' | 'exists_one' | 'map';
  readonly range: Expr;
  readonly variable: string;
  readonly test?: Expr;
  readonly value?: Expr;
}

const argumentsOf = (expr: Expr | undefined): Expr[] =>
  expr?.exprKind.case === 'callExpr' ? expr.exprKind.value.args : [];

/** The parser expands each macro into a general loop. This reads the macro back from it. */
export function macroOf({ exprKind }: Expr): Macro | undefined {
  if (exprKind.case !== 'comprehensionExpr' || !exprKind.value.iterRange) return undefined;
  const { iterRange: range, iterVar: variable, accuInit, loopStep } = exprKind.value;
  const step = argumentsOf(loopStep);
  if (accuInit?.exprKind.case === 'constExpr') {
    const start = accuInit.exprKind.value.constantKind.value;
    if (typeof start !== 'boolean') return { name: 'exists_one', range, variable, test: step[0] };
    return { name: start ? 'all' : 'exists', range, variable, test: step[1] };
  }
  const test = step.length === 3 ? step[0] : undefined;
  const added = (test ? argumentsOf(step[1]) : step)[1]?.exprKind;
  const value = added?.case === 'listExpr' ? added.value.elements[0] : undefined;
  return { name: 'map', range, variable, test, value };
}

/** The expressions directly inside any expression but a macro. */
export function partsOf({ exprKind: { case: kind, value } }: Expr): Expr[] {
  if (kind === 'selectExpr') return value.operand ? [value.operand] : [];
  if (kind === 'callExpr') return value.target ? [value.target, ...value.args] : value.args;
  if (kind === 'listExpr') return value.elements;
  if (kind !== 'structExpr') return [];
  return value.entries
    .flatMap((entry) => [entry.keyKind.case === 'mapKey' && entry.keyKind.value, entry.value])
    .filter((part) => !!part);
}

/** Visits an expression, and then each one inside it. */
export function walk(expr: Expr | undefined, visit: (expr: Expr) => void): void {
  if (!expr) return;
  visit(expr);
  const macro = macroOf(expr);
  for (const part of macro ? [macro.range, macro.test, macro.value] : partsOf(expr))
    walk(part, visit);
}

export interface References {
  /** Each path that it reads, as far as the path is literal. The first name is the variable. */
  readonly reads: FieldPath[];
  /** Each path that it only asks `has()` about. */
  readonly tests: FieldPath[];
}

export function referencesOf(root: Expr): References {
  const found: References = { reads: [], tests: [] };

  const visit = (expr: Expr | undefined, bound: readonly string[]): void => {
    if (!expr) return;
    const { case: kind, value } = expr.exprKind;
    const read = pathOf(expr);
    const path =
      read ?? (kind === 'selectExpr' ? pathOf(value.operand)?.concat(value.field) : undefined);
    const macro = macroOf(expr);
    if (path) {
      if (!bound.includes(path[0] ?? '')) (read ? found.reads : found.tests).push(path);
    } else if (macro) {
      visit(macro.range, bound);
      for (const part of [macro.test, macro.value]) visit(part, [...bound, macro.variable]);
    } else {
      for (const part of partsOf(expr)) visit(part, bound);
    }
  };

  visit(root, []);
  return found;
}
