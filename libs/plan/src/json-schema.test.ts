import { writeJson } from '@interlock/json';
import { expect, it } from 'vitest';
import { schemaProblem, validate } from './json-schema';

const check = (schema, value) => validate(writeJson(schema), writeJson(value), 'goal');

it('names the field that breaks a schema', () => {
  const schema = { properties: { a: { type: 'number' } }, additionalProperties: false };
  expect(check(schema, { a: 1 })).toBeUndefined();
  expect(check(schema, { a: 'x' })).toBe('goal.a must be number');
  expect(check(schema, { b: 1 })).toBe('goal must NOT have additional properties: "b"');
  expect(check({ required: ['constructor'] }, {})).toContain('constructor');
});

it('counts cents in decimal', () => {
  expect(check({ multipleOf: 0.01 }, 19.99)).toBeUndefined();
  expect(check({ multipleOf: 0.01 }, 19.999)).toBe('goal must be a multiple of 0.01');
});

it('finds a repeated item whatever the order of its keys', () => {
  expect(
    check({ uniqueItems: true }, [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ]),
  ).toContain('repeat');
  expect(check({ uniqueItems: true }, [1, '1'])).toBeUndefined();
});

it('keeps patterns apart, and answers one that would backtrack for ever', () => {
  expect(check({ pattern: '^(a+)+$' }, `${'a'.repeat(200)}!`)).toContain('pattern');
  expect(check({ pattern: '!$' }, 'a!')).toBeUndefined();
});

it('reads draft 7 when the schema says so, and two schemas with one $id', () => {
  const tuple = { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] };
  expect(schemaProblem(writeJson(tuple))).toBeUndefined();
  expect(check(tuple, [1])).toBe('goal.0 must be string');
  expect(check({ $id: 'urn:x:a', type: 'string' }, 1)).toBe('goal must be string');
  expect(check({ $id: 'urn:x:a', type: 'number' }, 1)).toBeUndefined();
});

it.each([
  [{ type: 'strng' }, 'type'],
  [{ requierd: ['a'] }, 'requierd'],
  [{ format: 'no-such' }, 'no-such'],
  [{ $ref: '#/$defs/missing' }, 'missing'],
  [{ $async: true }, '$async'],
])('refuses the schema %j', (schema, word) => {
  expect(schemaProblem(writeJson(schema))).toContain(word);
});
