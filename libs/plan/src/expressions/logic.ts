import { spend } from './budget';
import { ExpressionError } from './expression-error';
import type { Build, Frame, CelProgram } from './program';
import type { Macro } from './syntax';
import { asBoolean, BuiltList, ListValue, MapValue, type Value, wrongType } from './values/value';

/** CEL ignores a failure when another part decides the result. A spent budget is never ignored. */
function attempt(test: CelProgram, frame: Frame): boolean | ExpressionError {
  try {
    return asBoolean(test(frame));
  } catch (error) {
    if (!(error instanceof ExpressionError) || error.code !== 'EXPRESSION_FAILED') throw error;
    spend(80);
    return error;
  }
}

/** `||` is decided by the first `true`, and `&&` by the first `false`. */
export const buildLogical =
  (decisive: boolean, left: CelProgram, right: CelProgram): CelProgram =>
  (frame) => {
    const first = attempt(left, frame);
    if (first === decisive) return decisive;
    if (typeof first === 'boolean') return asBoolean(right(frame));
    if (attempt(right, frame) === decisive) return decisive;
    throw first;
  };

/** Visits a list's items or a map's keys, until `visit` gives true. */
function some(range: Value, visit: (item: Value) => boolean): boolean {
  spend(3);
  if (range instanceof MapValue) {
    for (const key of range.keys()) if (visit(key)) return true;
    return false;
  }
  if (!(range instanceof ListValue)) return wrongType('a list or a map', range);
  for (let index = 0; index < range.size; index += 1) if (visit(range.at(index))) return true;
  return false;
}

export function buildMacro(macro: Macro, bound: readonly string[], build: Build): CelProgram {
  const [slot, inner] = [bound.length, [...bound, macro.variable]];
  const range = build(macro.range, bound);
  const test: CelProgram = macro.test ? build(macro.test, inner) : () => true;

  if (macro.name === 'all' || macro.name === 'exists') {
    const decisive = macro.name === 'exists';
    return (frame) => {
      let failure: ExpressionError | undefined;
      const isDecided = some(range(frame), (item) => {
        frame.items[slot] = item;
        const verdict = attempt(test, frame);
        if (typeof verdict !== 'boolean') failure ??= verdict;
        return verdict === decisive;
      });
      if (!isDecided && failure) throw failure;
      return isDecided === decisive;
    };
  }

  const value: CelProgram = macro.value ? build(macro.value, inner) : () => null;
  return (frame) => {
    const kept: Value[] = [];
    some(range(frame), (item) => {
      frame.items[slot] = item;
      if (asBoolean(test(frame))) kept.push(value(frame));
      return false;
    });
    return macro.name === 'exists_one' ? kept.length === 1 : new BuiltList(kept);
  };
}
