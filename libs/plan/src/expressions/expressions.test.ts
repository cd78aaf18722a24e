import { JsonNode, trustJson } from '@interlock/json';
import { describe, expect, it } from 'vitest';
import { compileExpression, evaluate, holds } from './compile-expression';
import { ExpressionError } from './expression-error';
import { mistakeIn } from './mistakes';

const node = (text) => new JsonNode(trustJson(text));
const scope = {
  goal: node(
    '{"id":7615917337495251231,"amount":10.10,"half":10.5,"n":11,"huge":123456789012345678901234567890,' +
      '"text":"A\\u0000B\\ud800","order":{"2":"b","1":"a"},"__proto__":{"x":1},' +
      '"lines":[{"ok":true,"price":1.50},{"ok":false,"price":2.00}]}',
  ),
  outputs: new Map([['risk', node('{"level":"high","score":0.30000000000000004}')]]),
};

describe('an expression', () => {
  it.each('a _b c1 as if var int has in true null True inside nullable 1a é'.split(' '))(
    'reads goal.%s the same with and without brackets around it',
    (field) => {
      const meaning = (source) => {
        try {
          const { reads, tests, path } = compileExpression(source);
          return { reads, tests, path };
        } catch {
          return 'refused';
        }
      };
      expect(meaning(`goal.${field}.x`)).toEqual(meaning(`(goal.${field}.x)`));
    },
  );

  it.each([
    ['goal.id', '7615917337495251231'],
    ['goal.amount', '10.10'],
    ['goal.huge', '123456789012345678901234567890'],
    ['goal.text', '"A\\u0000B\\ud800"'],
    ['goal.order', '{"2":"b","1":"a"}'],
    ['goal["__proto__"].x', '1'],
    ['goal.lines[1].price', '2.00'],
    ['{"a": goal.amount, "b": [goal.amount]}', '{"a":10.10,"b":[10.10]}'],
    ['goal.n > 1 ? goal.amount : 0', '10.10'],
    ['goal.lines.filter(line, line.ok)', '[{"ok":true,"price":1.50}]'],
  ])('copies %s unchanged', (source, json) => expect(evaluate(source, scope)).toBe(json));

  it.each([
    ['0.1 + 0.2', '0.3'],
    ['goal.half * 2', '21'],
    ['1.1 * 1.1', '1.21'],
    ['goal.amount - 10', '0.1'],
    ['goal.id + 1', '7615917337495251232'],
    ['goal.n / 2', '5.5'],
    ['goal.lines[22 / goal.n - 1].ok', 'false'],
    ['divide(10, 3, 2)', '3.33'],
    ['round(goal.amount * 0.175, 2)', '1.77'],
    ['goal.n / 3 > 3.5', 'true'],
    ['outputs.risk.score * 100 > 30', 'true'],
    ['has(outputs.missing) || has(goal.missing)', 'false'],
    ['outputs.risk.level.upperAscii()', '"HIGH"'],
  ])('computes %s as %s', (source, json) => expect(evaluate(source, scope)).toBe(json));

  it.each([
    ['10 / 3', 'no exact value'],
    ['1 / 0', 'zero'],
    ['goal.nothing.here', 'there is no goal.nothing'],
    ['outputs.later.x', 'there is no outputs.later'],
    ['goal.constructor', 'there is no goal.constructor'],
    ['goal.nothing > 1', 'nothing'],
    ['goal.n +', 'goal.n +'],
    ['sise(goal.lines)', 'there is no function sise'],
    ['b"a"', 'string()'],
    ['{"a": 1, "a": 2}', 'repeats a key'],
    ['google.protobuf.Duration{seconds: 1}', 'no message types'],
    ['round(1.5)', 'write round(number, places)'],
  ])('refuses %s', (source, message) => {
    expect(() => evaluate(source, scope)).toThrow(ExpressionError);
    expect(() => evaluate(source, scope)).toThrow(message);
  });

  it.each([
    ['round(goal.amount)', 'write round(number, places)'],
    ['contains(goal.text, "a")', 'write value.contains(text)'],
    ['now + duration("2d") > now', 'not a duration'],
    ['goal.lines.all(l, timestamp(l.at) < timestamp("2026-02-30T00:00:00Z"))', 'does not exist'],
    ['goal.text.matches("(?=a)")', 'not RE2'],
    ['now.getHours("Europe/Warsow") < 17', 'time zone'],
  ])('can tell, with no data, that %s is a mistake', (source, message) => {
    expect(mistakeIn(source)).toContain(message);
  });

  it.each(['goal.n', 'goal.text.matches(goal.text)', 'round(1 / 3, 2)', 'now.getHours("UTC")'])(
    'finds no mistake in %s',
    (source) => expect(mistakeIn(source)).toBeUndefined(),
  );

  it('never takes a guard that is no boolean for false', () => {
    expect(() => holds('outputs.risk.level', scope)).toThrow('not true or false');
  });

  it('names the paths that it reads, apart from its own variables', () => {
    const { reads, tests } = compileExpression(
      'has(outputs.a.b) && goal.lines.all(line, line.price < args["max"])',
    );
    expect(reads).toEqual([
      ['goal', 'lines'],
      ['args', 'max'],
    ]);
    expect(tests).toEqual([['outputs', 'a', 'b']]);
  });
});
