import type { JsonText } from '@interlock/json';
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { compilePattern, estimateSize } from './expressions/pattern';
import { meterKeywords, spend, withinBudget } from './json-schema-budget';
import { addKeywords } from './json-schema-keywords';

/** Patterns run on callers' text, so they use an engine whose time is linear in it. */
const regExp = Object.assign(
  (pattern: string) => {
    const compiled = compilePattern(RE2JS.translateRegExp(pattern));
    const test = (text: string): boolean => {
      spend(10 + compiled.costPerCharacter * text.length);
      return compiled.test(text);
    };
    return { test, toString: () => pattern };
  },
  { code: 're2js' },
);

const OPTIONS: Options = {
  strictTypes: false,
  strictTuples: false,
  allowMatchingProperties: true,
  ownProperties: true,
  addUsedSchema: false,
  // `schemaProblem` does this at publish, which spares a runtime from compiling the meta-schema.
  validateSchema: false,
  logger: false,
  // A copy at each `$ref` would make the code grow faster than the schema.
  inlineRefs: false,
  // Optimising takes a third of the time to compile, and V8 removes the same dead code anyway.
  code: { regExp, optimize: false },
};

function configure(ajv: Ajv): Ajv {
  addKeywords(ajv);
  meterKeywords(ajv);
  return ajv;
}

let draft07: Ajv | undefined;
let draft2020: Ajv | undefined;

const dialectOf = (schema: { $schema?: unknown }): Ajv =>
  String(schema.$schema).includes('draft-07')
    ? (draft07 ??= configure(new Ajv(OPTIONS)))
    : (draft2020 ??= configure(new Ajv2020(OPTIONS)));

const validators = new LRUCache<JsonText, ValidateFunction>({
  max: 5_000,
  memoMethod: (text) => {
    const schema = JSON.parse(text) as object;
    const validator = dialectOf(schema).compile(schema);
    if ('$async' in validator) throw new Error('$async is not JSON Schema');
    if (typeof schema === 'object') dialectOf(schema).removeSchema(schema);
    return validator;
  },
});

function describe(error: ErrorObject | undefined, subject: string): string {
  const where = subject + (error?.instancePath.replaceAll('/', '.') ?? '');
  const params: Record<string, unknown> = error?.params ?? {};
  const named = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  const hint = named === undefined ? '' : `: ${JSON.stringify(named)}`;
  return `${where} ${error?.message ?? 'is not valid'}${hint}`.slice(0, 500);
}

const LARGEST_PATTERN = 20_000;
const ENDLESS = 'it takes too long to check any value; look for a $ref that leads back to itself';

function refuseLargePatterns(key: string, value: unknown): unknown {
  const patterns =
    key === 'patternProperties' ? Object.keys(value ?? {}) : key === 'pattern' ? [value] : [];
  for (const pattern of patterns) {
    if (typeof pattern !== 'string' || estimateSize(pattern) <= LARGEST_PATTERN) continue;
    throw new Error(
      `the pattern ${pattern.slice(0, 40)} is too large; use maxLength in place of counted repeats`,
    );
  }
  return value;
}

/** Why a schema cannot be used, if it cannot: draft 2020-12, or draft 7 when `$schema` says so. */
export function schemaProblem(text: JsonText): string | undefined {
  try {
    const schema = JSON.parse(text, refuseLargePatterns) as object;
    const ajv = dialectOf(schema);
    if (!ajv.validateSchema(schema)) return describe(ajv.errors?.[0], 'schema');
    const validator = validators.memo(text);
    const isEndless = (empty: unknown): boolean =>
      withinBudget(0, 0, () => validator(empty)) === undefined;
    return [null, 0, '', [], {}].some(isEndless) ? ENDLESS : undefined;
  } catch (error) {
    return error instanceof RangeError ? ENDLESS : (error as Error).message;
  }
}

/**
 * The first way in which a value breaks a schema, such as `goal.amount must be number`. The time is
 * linear in the value: one that would take longer is refused.
 */
export function validate(schema: JsonText, json: JsonText, subject = 'value'): string | undefined {
  const validator = validators.memo(schema);
  const isValid = withinBudget(json.length, schema.length, () => validator(JSON.parse(json)));
  if (isValid === undefined) return `${subject} is too costly to check against its schema`;
  return isValid ? undefined : describe(validator.errors?.[0], subject);
}
