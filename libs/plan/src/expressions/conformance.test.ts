import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { anyUnpack, DurationSchema, TimestampSchema } from '@bufbuild/protobuf/wkt';
import { ExpressionError } from './expression-error';
import { getConformanceSuite } from '@bufbuild/cel-spec/testdata/tests.js';
import { describe, expect, it } from 'vitest';
import { startBudget } from './budget';
import { buildProgram } from './build-program';
import { parseExpression } from './parse-expression';
import { Fraction } from './values/fraction';
import { Duration, SECOND, Timestamp } from './values/time';
import { BuiltList, BuiltMap, ListValue, MapValue, TypeValue, Uint } from './values/value';

// The cases are those of github.com/google/cel-spec, `tests/simple`, as @bufbuild/cel-spec packs them.
// The files that are left out need Protocol Buffers, a type checker or other extensions.
const FILES =
  'basic comparisons conversions fields fp_math integer_math lists logic macros parse plumbing string string_ext timestamps'.split(
    ' ',
  );

const within = (section, names) => names.split(' ').map((name) => `${section}/${name}`);

/** Each case in which Interlock means to differ, by the reason that docs/expressions.md gives. */
const DIFFERENCES = {
  'no value is NaN or infinite': [
    ...within(
      'comparisons/eq_literal',
      'not_eq_double_nan not_eq_int_double_nan not_eq_uint_double_nan',
    ),
    ...within(
      'comparisons/ne_literal',
      'ne_double_nan not_ne_double_nan not_ne_int_double_nan not_ne_uint_double_nan',
    ),
    ...within('fp_math/fp_math', 'divide_zero fp_overflow_positive fp_overflow_negative'),
    ...['NaN', 'positive infinity', 'negative infinity'].flatMap((value) =>
      ['scientific notation', 'decimal', 'fixed-point'].map(
        (form) => `string_ext/format/${value} support for ${form}`,
      ),
    ),
    'string_ext/format/map support (all key types)',
    'string_ext/format/dyntype NaN/infinity support',
  ],
  'a double loses no digit': [
    ...within(
      'comparisons/lt_literal',
      'not_lt_dyn_int_big_lossy_double not_lt_dyn_small_double_int',
    ),
    ...within(
      'comparisons/gt_literal',
      'not_gt_dyn_int_small_lossy_double not_gt_dyn_big_double_int',
    ),
    ...within('comparisons/lte_literal', 'lte_dyn_int_small_lossy_double lte_dyn_big_double_int'),
    ...within('comparisons/gte_literal', 'gte_dyn_int_big_lossy_double gte_dyn_small_double_int'),
    ...within('conversions/double', 'int_range uint_range'),
    ...within('conversions/int', 'double_big_precision double_int_max_range double_int_min_range'),
    'conversions/uint/double_big_precision',
    'fp_math/fp_math/fp_underflow',
  ],
  'whole and fractional numbers mix': ['fp_math/fp_math/mod_not_support'],
  'an unknown function is refused before anything runs': [
    'basic/functions/unbound_is_runtime_error',
    ...within(
      'parse/receiver_function_names',
      'as break const continue else for function if import let loop package namespace return var void while',
    ),
  ],
  'a field is not quoted with backticks': within(
    'fields/quoted_map_fields',
    'field_access_slash field_access_dash field_access_dot has_field_slash has_field_dash has_field_dot',
  ),
  'no variable has a dot in its name': within(
    'fields/qualified_identifier_resolution',
    'qualified_ident map_field_select qualified_identifier_resolution_unchecked ident_with_longest_prefix_check',
  ),
};

const usesMessages = ({ expr, container, bindings }) =>
  !!container ||
  /TestAllTypes|google\.protobuf\.\w+\s*\{/.test(expr) ||
  Object.values(bindings).some(
    ({ kind }) =>
      kind.value.kind.case === 'objectValue' &&
      !/Duration|Timestamp/.test(kind.value.kind.value.typeUrl),
  );

function valueOf({ kind: { case: kind, value } }) {
  if (kind === 'nullValue') return null;
  if (kind === 'uint64Value') return new Uint(value);
  if (kind === 'doubleValue') return Fraction.parse(String(value)) ?? value;
  if (kind === 'typeValue') return new TypeValue(value);
  if (kind === 'listValue') return new BuiltList(value.values.map(valueOf));
  if (kind === 'mapValue')
    return new BuiltMap(value.entries.map((entry) => [valueOf(entry.key), valueOf(entry.value)]));
  if (kind !== 'objectValue') return value;
  const isDuration = value.typeUrl.endsWith('Duration');
  const { seconds, nanos } = anyUnpack(value, isDuration ? DurationSchema : TimestampSchema);
  return new (isDuration ? Duration : Timestamp)(seconds * SECOND + BigInt(nanos));
}

/** A form that tells types apart, and does not rest on the equality that is being tested. */
function shown(value) {
  if (value instanceof Fraction) return `double ${value.toText()}`;
  if (value instanceof Uint8Array) return `bytes ${value.join()}`;
  if (value instanceof ListValue) return `[${value.toArray().map(shown).join()}]`;
  if (value instanceof MapValue)
    return `{${Array.from(value.entries(), (pair) => pair.map(shown).join(':'))
      .sort()
      .join()}}`;
  return inspect(value);
}

function outcomeOf({ expr, bindings }) {
  try {
    startBudget();
    const variable = (name) => bindings[name] && valueOf(bindings[name].kind.value);
    return shown(
      buildProgram(parseExpression(expr), [])({ variable, nullIsAbsent: false, items: [] }),
    );
  } catch (error) {
    if (error instanceof ExpressionError || error.message.startsWith('<input>')) return 'an error';
    throw error;
  }
}

function expectedOf({ resultMatcher: { case: kind, value } }) {
  startBudget();
  if (kind === 'evalError') return 'an error';
  return shown(kind === undefined ? true : valueOf(kind === 'typedResult' ? value.result : value));
}

const cases = getConformanceSuite()
  .suites.filter(({ name }) => FILES.includes(name))
  .flatMap((file) =>
    file.suites.flatMap((section) =>
      section.tests.map(({ name, original }) => ({
        name: `${file.name}/${section.name}/${name}`,
        original,
      })),
    ),
  )
  .filter(({ original }) => !usesMessages(original));

const different = Object.values(DIFFERENCES).flat();
const isMet = ({ original }) => outcomeOf(original) === expectedOf(original);

describe("the CEL specification's cases", () => {
  it.each(FILES)('pass in %s', (file) => {
    const own = cases.filter(
      ({ name }) => name.startsWith(`${file}/`) && !different.includes(name),
    );
    const results = (resultOf) => own.map(({ name, original }) => `${name}: ${resultOf(original)}`);
    expect(own).not.toEqual([]);
    expect(results(outcomeOf)).toEqual(results(expectedOf));
  });

  it.each(Object.entries(DIFFERENCES))('differ where %s', (_, names) => {
    const unmet = cases.filter((test) => names.includes(test.name) && !isMet(test));
    expect(unmet.map(({ name }) => name).sort()).toEqual([...names].sort());
  });

  it('are as many as the manual says', () => {
    const manual = readFileSync(
      new URL('../../../../docs/expressions.md', import.meta.url),
      'utf8',
    );
    const [all, passed] = [cases.length, cases.length - different.length].map((count) =>
      count.toLocaleString('en'),
    );
    expect(manual.replace(/\s+/g, ' ')).toContain(`${passed} of the ${all} cases`);
  });
});
