import type {
  Constant,
  Expr,
  Expr_Call,
  Expr_Select,
} from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import { contains, hasField, itemOf } from './access';
import { spend } from './budget';
import { fail } from './expression-error';
import { addBusinessDays, BUSINESS_DAYS, calendarNamedBy } from './functions/business-days';
import { accepts, definitionsOf, usageOf } from './functions/library';
import { buildLogical, buildMacro } from './logic';
import { digitsOf } from './parse-expression';
import type { Build, CelProgram } from './program';
import { macroOf, partsOf, pathOf, TYPE_NAMES } from './syntax';
import { Fraction } from './values/fraction';
import {
  asBoolean,
  BuiltList,
  BuiltMap,
  int,
  MapValue,
  TypeValue,
  Uint,
  type Value,
} from './values/value';

function valueOf(constant: Constant): Value {
  const { case: kind, value } = constant.constantKind;
  if (kind === 'int64Value') return int(value);
  if (kind === 'uint64Value') return new Uint(value);
  if (kind === 'doubleValue')
    return Fraction.parse(digitsOf(constant)) ?? fail('a number is too large');
  return kind === 'stringValue' || kind === 'boolValue' || kind === 'bytesValue' ? value : null;
}

/** Unlike `??`, this keeps a null. */
const found = (value: Value | undefined, problem: string): Value =>
  value === undefined ? fail(problem) : value;

function buildName(name: string, bound: readonly string[]): CelProgram {
  const slot = bound.lastIndexOf(name);
  if (slot >= 0) return ({ items }) => items[slot] ?? null;
  if (TYPE_NAMES.includes(name)) return () => new TypeValue(name);
  const problem = `there is no ${name}`;
  return (frame) => found(frame.variable(name), problem);
}

function buildSelect(
  { operand, field, testOnly }: Expr_Select,
  bound: readonly string[],
): CelProgram {
  const container = buildProgram(operand, bound);
  const path = pathOf(operand);
  if (testOnly) {
    // A variable that has no value yet, as `args` before a move, has no fields either.
    const name = path?.length === 1 ? path.find((root) => !bound.includes(root)) : undefined;
    return (frame) =>
      (name === undefined || frame.variable(name) !== undefined) &&
      hasField(container(frame), field, frame.nullIsAbsent);
  }
  const problem = `there is no ${path ? `${path.join('.')}.` : 'field '}${field}`;
  return (frame) => {
    const map = container(frame);
    return found(map instanceof MapValue ? map.get(field) : undefined, problem);
  };
}

/** Why no values could make a call succeed, if it is written in the wrong form. */
export function misuseOf({ function: name, target, args }: Expr_Call): string | undefined {
  const forms = definitionsOf(name);
  if (forms.length === 0 || forms.some((form) => accepts(form, !!target, args.length)))
    return undefined;
  return `write ${forms.map(usageOf).join(' or ')}`;
}

function buildCall(expr: Expr, call: Expr_Call, bound: readonly string[]): CelProgram {
  const parts = partsOf(expr).map((part) => buildProgram(part, bound));
  const [first, second, third, fourth] = parts as [CelProgram, CelProgram, CelProgram, CelProgram];
  switch (call.function) {
    case '_||_':
    case '_&&_':
      return buildLogical(call.function === '_||_', first, second);
    case '_?_:_':
      return (frame) => (asBoolean(first(frame)) ? second : third)(frame);
    case '_[_]': {
      const problem = `there is no ${pathOf(expr)?.join('.') ?? 'item with that key or index'}`;
      return (frame) => found(itemOf(first(frame), second(frame)), problem);
    }
    case '@in':
      return (frame) => {
        const value = first(frame);
        return contains(second(frame), value, frame.nullIsAbsent);
      };
    case BUSINESS_DAYS: {
      const name = calendarNamedBy(call);
      return (frame) => {
        const calendar = frame.calendars?.find(({ id }) => id === name);
        if (!calendar) return fail(`there is no calendar "${name}"`);
        return addBusinessDays(first(frame), second(frame), calendar);
      };
    }
  }
  const run: ((...values: Value[]) => Value) | undefined = definitionsOf(call.function).find(
    (form) => accepts(form, !!call.target, call.args.length),
  )?.call;
  if (!run) {
    const misuse = misuseOf(call) ?? fail(`there is no function ${call.function}`);
    return () => fail(misuse);
  }
  if (parts.length === 1) return (frame) => run(first(frame));
  if (parts.length === 2) return (frame) => run(first(frame), second(frame));
  if (parts.length === 3) return (frame) => run(first(frame), second(frame), third(frame));
  return (frame) => run(first(frame), second(frame), third(frame), fourth(frame));
}

function buildPart(expr: Expr, bound: readonly string[]): CelProgram {
  const macro = macroOf(expr);
  if (macro) return buildMacro(macro, bound, buildProgram);
  const { case: kind, value } = expr.exprKind;
  if (kind === 'constExpr') {
    const constant = valueOf(value);
    return () => constant;
  }
  if (kind === 'identExpr') return buildName(value.name, bound);
  if (kind === 'selectExpr') return buildSelect(value, bound);
  if (kind === 'callExpr') return buildCall(expr, value, bound);
  if (kind === 'listExpr') {
    const items = value.elements.map((item) => buildProgram(item, bound));
    return (frame) => new BuiltList(items.map((item) => item(frame)));
  }
  if (kind !== 'structExpr' || value.messageName)
    return fail('there are no message types; write a map');
  const entries = value.entries.map(({ keyKind, value: field }) => ({
    key: buildProgram(keyKind.case === 'mapKey' ? keyKind.value : undefined, bound),
    field: buildProgram(field, bound),
  }));
  return (frame) => {
    spend(5 + 3 * entries.length);
    return new BuiltMap(entries.map(({ key, field }) => [key(frame), field(frame)]));
  };
}

/**
 * Turns a syntax tree into closures, each of which pays for its step. The CEL library's own
 * evaluator cannot count its work or be stopped, and it holds numbers in binary.
 */
export const buildProgram: Build = (expr, bound) => {
  const part = buildPart(expr ?? fail('a part of it is missing'), bound);
  return (frame) => {
    spend(1);
    return part(frame);
  };
};
