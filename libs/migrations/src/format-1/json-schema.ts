import type { JsonText } from '@interlock/json';
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import Big from 'big.js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { stringify } from 'safe-stable-stringify';

/** Patterns run on callers' text, so they use an engine whose time is linear in it. */
const regExp = Object.assign(
  (pattern: string) => {
    const expression = RE2JS.compile(RE2JS.translateRegExp(pattern));
    return { test: (text: string) => expression.test(text), toString: () => pattern };
  },
  { code: 're2js' },
);

const OPTIONS: Options = {
  strictTypes: false,
  strictTuples: false,
  allowMatchingProperties: true,
  ownProperties: true,
  addUsedSchema: false,
  validateSchema: false,
  logger: false,
  // Optimising takes a third of the time to compile, and V8 removes the same dead code anyway.
  code: { regExp, optimize: false },
};

function configure(ajv: Ajv): Ajv {
  addFormats(ajv);
  return ajv
    .removeKeyword('multipleOf')
    .addKeyword({
      keyword: 'multipleOf',
      type: 'number',
      // In binary, 19.99 is no multiple of 0.01.
      validate: (unit: number, value: number) =>
        Number.isFinite(value) && new Big(value).mod(unit).eq(0),
      error: { message: ({ schema }) => `must be a multiple of ${String(schema)}` },
      errors: false,
    })
    .removeKeyword('uniqueItems')
    .addKeyword({
      keyword: 'uniqueItems',
      type: 'array',
      // Ajv's own compares every pair of items.
      validate: (unique: boolean, items: unknown[]) =>
        !unique || new Set(items.map((item) => stringify(item))).size === items.length,
      error: { message: 'must not repeat an item' },
      errors: false,
    });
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

/** The first way in which a value breaks a schema, such as `goal.amount must be number`. */
export function validate(schema: JsonText, json: JsonText, subject = 'value'): string | undefined {
  const validator = validators.memo(schema);
  return validator(JSON.parse(json)) ? undefined : describe(validator.errors?.[0], subject);
}
