import { _, type Ajv, type KeywordCxt, Name } from 'ajv';

// Validation is synchronous and never nested, so one count serves every validation in turn.
let left = Infinity;

class OverBudget extends Error {}

export function spend(operations: number): void {
  left -= operations;
  if (left < 0) throw new OverBudget();
}

/**
 * Runs a validation with a budget proportional to the value's length, and returns undefined if the
 * budget runs out. Without it, a recursive `anyOf` would double the work at each level of nesting.
 */
export function withinBudget(
  length: number,
  schemaLength: number,
  validation: () => boolean,
): boolean | undefined {
  // A wide schema may try each of its many choices on each item of a list.
  const forChoices = Math.min((length * schemaLength) / 50, 20_000_000);
  left = 1_000_000 + 8 * length + forChoices;
  try {
    return validation();
  } catch (error) {
    // A `$ref` that leads straight back to itself fills the stack first.
    if (error instanceof OverBudget || error instanceof RangeError) return undefined;
    throw error;
  } finally {
    left = Infinity;
  }
}

/** The keywords that go through a whole string, array or object. */
const READS_ALL = new Set([
  ...['minLength', 'maxLength', 'format', 'formatMinimum', 'formatMaximum'],
  ...['formatExclusiveMinimum', 'formatExclusiveMaximum'],
  ...['items', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['minProperties', 'maxProperties', 'propertyNames', 'patternProperties'],
  ...['additionalProperties', 'unevaluatedProperties'],
]);

function spendOnAll(times: number, data: unknown): void {
  if (typeof data === 'string') spend(times * (1 + data.length / 8));
  else if (Array.isArray(data)) spend(times * (1 + data.length / 4));
  else if (typeof data === 'object' && data) spend(times * (1 + 4 * Object.keys(data).length));
}

/** The variables in which Ajv's generated code collects errors. */
const [COUNT, ERRORS] = [new Name('errors'), new Name('vErrors')];

/** Only the first error is reported, and Ajv copies all that it has at each `$ref`. */
function keepFirstError(context: KeywordCxt): void {
  const { gen, errsCount } = context;
  if (!errsCount) return;
  const subschema = context.subschema.bind(context);
  context.subschema = (...args) => {
    const result = subschema(...args);
    gen.if(_`${COUNT} > ${errsCount} + 1`, _`${COUNT} = ${ERRORS}.length = ${errsCount} + 1;`);
    return result;
  };
}

function writePayment({ gen, keyword, schema, data }: KeywordCxt): void {
  const parts = typeof schema === 'object' && schema ? Object.keys(schema as object).length : 0;
  if (READS_ALL.has(keyword)) {
    const times = keyword === 'patternProperties' ? parts : 1;
    gen.code(_`${gen.scopeValue('func', { ref: spendOnAll })}(${times}, ${data});`);
  } else if (keyword !== 'enum') {
    const cost = /^\$.*ref$/i.test(keyword) ? 4 : 1 + parts / 2;
    gen.code(_`${gen.scopeValue('func', { ref: spend })}(${cost});`);
  }
}

/** Makes the code that Ajv generates for each keyword charge the budget before it runs. */
export function meterKeywords(ajv: Ajv): void {
  for (const keyword of Object.keys(ajv.RULES.all)) {
    const definition = ajv.getKeyword(keyword);
    if (typeof definition !== 'object' || !('code' in definition)) continue;
    const { code } = definition;
    definition.code = (context, ruleType) => {
      writePayment(context);
      if (['anyOf', 'oneOf', 'contains'].includes(keyword)) keepFirstError(context);
      code.call(definition, context, ruleType);
    };
  }
}
