import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  arrayOf,
  checkJson,
  fieldsOf,
  indentJson,
  itemsOf,
  objectOf,
  readJson,
  writeJson,
} from '.';

function admit(text) {
  const checked = checkJson(text);
  if (!checked.ok) throw new Error(checked.problem.code);
  return checked.json;
}

it('removes white space and nothing else', () => {
  expect(admit(' {\r\n "b" : 10.10, "2": [ 1e3 , " a  b " ],\t"id": 7615917337495251231 }\n')).toBe(
    '{"b":10.10,"2":[1e3," a  b "],"id":7615917337495251231}',
  );
});

it('escapes half a surrogate pair, which UTF-8 would destroy, and leaves whole ones', () => {
  expect(admit('"\ud800 😀"')).toBe('"\\ud800 😀"');
});

it.each([
  ['{"a":1,"\\u0061":2}', 'REPEATED_KEY'],
  ['['.repeat(101) + ']'.repeat(101), 'TOO_DEEP'],
  ['['.repeat(1_000_000), 'TOO_DEEP'],
  ['{"a":1,}', 'NOT_JSON'],
  ['{"a":1} // note', 'NOT_JSON'],
  ['', 'NOT_JSON'],
])('refuses bad text, case %#', (text, code) => expect(() => admit(text)).toThrow(code));

it('allows the deepest nesting and one key in several objects', () => {
  expect(admit('['.repeat(100) + ']'.repeat(100))).toHaveLength(200);
  expect(admit('{"a":{"a":1},"b":[{"a":1},{"a":2}]}')).toContain('"b"');
});

it('keeps digits and odd keys through a value and back', () => {
  const text = '{"id":7615917337495251231,"amount":10.10,"n":3,"__proto__":{"json":"x"}}';
  expect(writeJson(readJson(text))).toBe(text);
  expect(readJson(text)).toMatchObject({ n: 3 });
  expect(admit(indentJson(text))).toBe(text);
});

it('writes dates and decimals as JSON.stringify does', () => {
  const value = { at: new Date(0), price: { digits: [1], toJSON: () => '1.50' }, toJSON: 'text' };
  expect(writeJson(value)).toBe(JSON.stringify(value));
});

it('splits any value into parts that join to the same text', () => {
  const rebuild = (json) => {
    if (json.startsWith('[')) return arrayOf(itemsOf(json).map(rebuild));
    if (!json.startsWith('{')) return json;
    return objectOf([...fieldsOf(json)].map(([name, value]) => [name, rebuild(value)]));
  };
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      expect(rebuild(admit(JSON.stringify(value, null, 2)))).toBe(JSON.stringify(value));
    }),
    { seed: 1, numRuns: 300 },
  );
});
