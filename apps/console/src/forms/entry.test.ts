import { readJson } from '@interlock/json';
import { expect, test } from 'vitest';
import { blankEntry, jsonOf, switched } from './entry';
import { fitsFields, formSchema } from './form-schema';
import { typedNumber } from './typed-numbers';
import { validator } from './validator';

const problems = (schema, data) => validator.validateFormData(data, formSchema(schema)).errorSchema;

test('JSON keeps its digits through the fields and back', () => {
  const text = '{"id":7615917337495251231,"lines":[{"amount":10.10},{"amount":1E3}],"n":"10.10"}';
  expect(jsonOf(switched(switched({ text }))).json).toBe(text);
});

test('what is typed into a number field can add no JSON of its own', () => {
  const fields = { amount: typedNumber('1,"payee":"other"') };
  expect(JSON.parse(jsonOf({ fields }).json)).toEqual({ amount: '1,"payee":"other"' });
});

test('defaults and choices keep their digits, even in a field that is named like a keyword', () => {
  const schema = formSchema(
    readJson('{"properties":{"default":{"maximum":5.0,"default":2.50},"enum":{"enum":[1.10,2]}}}'),
  );
  expect(schema.properties).toEqual({
    default: { maximum: 5, default: typedNumber('2.50') },
    enum: {
      anyOf: [
        { const: typedNumber('1.10'), title: '1.10' },
        { const: 2, title: '2' },
      ],
    },
  });
});

test('a schema that fields cannot satisfy is filled in as JSON', () => {
  expect(blankEntry({ type: 'object', required: ['card_id'] })).toEqual({
    text: '{\n  "card_id": ""\n}',
  });
  expect(fitsFields({ properties: { anything: {} } })).toBe(false);
  expect(fitsFields({ properties: { inner: { type: 'object' } } })).toBe(false);
  expect(fitsFields({ properties: { list: { type: 'array', items: { enum: [1] } } } })).toBe(true);
});

test('a problem is put on its own field, whatever the field is called', () => {
  const schema = {
    required: ['a.b'],
    additionalProperties: false,
    properties: { 'a.b': { type: 'string' }, 'größe/cm': { type: 'integer' } },
  };
  expect(problems(schema, { 'größe/cm': typedNumber('1.5') })).toEqual({
    'a.b': { __errors: ['This is required.'] },
    'größe/cm': { __errors: ['Enter a whole number.'] },
  });
});

test('rounding never makes the form refuse a number that the schema allows', () => {
  const schema = readJson('{"type":"integer","exclusiveMinimum":9007199254740992}');
  expect(problems(schema, typedNumber('9007199254740993'))).toEqual({});
});

test('a cleared group asks for its required fields only if it is required itself', () => {
  const properties = { address: { type: 'object', required: ['town'] } };
  const cleared = { address: { town: undefined } };
  expect(problems({ properties }, cleared)).toEqual({});
  expect(problems({ properties, required: ['address'] }, cleared)).toHaveProperty('address.town');
});
