import { type OutputUnit, type Schema, Validator } from '@cfworker/json-schema';
import { ErrorSchemaBuilder, type RJSFSchema, type ValidatorType } from '@rjsf/utils';
import { withoutClearedGroups } from './form-schema';
import { withNumbers } from './typed-numbers';

const IGNORED_KEYWORDS = new Set([
  // Rounding could make these refuse a good value, so they are left to the server, which is exact.
  ...['multipleOf', 'exclusiveMinimum', 'exclusiveMaximum', 'uniqueItems'],
  // These only say that something inside them is wrong.
  ...['properties', 'items', 'prefixItems', '$ref', 'allOf', 'if'],
  // A named field that fails its own schema is also reported as one that is not allowed.
  ...['additionalProperties', 'false'],
]);

const rounded = (value: unknown): unknown => withNumbers(value, Number);

function errorsIn(schema: RJSFSchema, data: unknown): OutputUnit[] {
  try {
    const checker = new Validator(rounded(schema) as Schema, '2020-12', false);
    return checker
      .validate(rounded(data))
      .errors.filter(({ keyword }) => !IGNORED_KEYWORDS.has(keyword));
  } catch {
    // The server's patterns are RE2, which JavaScript cannot always read. The server checks it all.
    return [];
  }
}

function fieldError({ keyword, instanceLocation, error }: OutputUnit): {
  names: string[];
  message: string;
} {
  const path = instanceLocation.split('/').slice(1);
  const names = path.map((part) => decodeURI(part).replaceAll('~1', '/').replaceAll('~0', '~'));
  let message = error;
  if (keyword === 'required') {
    names.push(error.slice(error.indexOf('"') + 1, error.lastIndexOf('"')));
    message = 'This is required.';
  } else if (keyword === 'type' && error.endsWith('"integer".')) message = 'Enter a whole number.';
  else if (keyword === 'type' && error.endsWith('"number".')) {
    message = 'Enter a number, such as 1250.50.';
  }
  return { names, message };
}

/** Ajv compiles a schema with eval, which the content security policy forbids. This interprets it. */
export const validator: ValidatorType = {
  validateFormData(data, schema) {
    const byField = new ErrorSchemaBuilder();
    const errors = errorsIn(schema, withoutClearedGroups(schema, data))
      .map(fieldError)
      .map(({ names, message }) => {
        byField.addErrors(message, names);
        return { property: `.${names.join('.')}`, message, stack: message };
      });
    return { errors, errorSchema: byField.ErrorSchema };
  },
  isValid: (schema, data, { $defs, definitions }) =>
    errorsIn({ $defs, definitions, ...schema }, data).length === 0,
  rawValidation: <Result>(schema: RJSFSchema, data: unknown) => ({
    errors: errorsIn(schema, data) as Result[],
  }),
};
