import { readFileSync } from 'node:fs';
import { JsonNode, NULL } from '@interlock/json';
import { expect, it } from 'vitest';
import { compileExpression } from './compile-expression';

const manual = readFileSync(new URL('../../../../docs/expressions.md', import.meta.url), 'utf8');
const examples = Array.from(
  manual.matchAll(/^\| `(.+?)` +\| (?:`([^`]+)`|fails) +\| .+\|$/gm),
  ([, source, json]) => [source, json ?? 'a failure'],
);

const calendars = [
  {
    id: 'us_bank',
    zone: 'America/New_York',
    weekend: [6, 7],
    holidays: ['2027-01-01', '2027-01-18'],
    through: '2027-12-31',
  },
];

it.each(examples)('gives for %s what the manual says: %s', (source, json) => {
  const { evaluate } = compileExpression(source);
  const run = () => evaluate({ goal: new JsonNode(NULL), outputs: new Map(), calendars });
  if (json === 'a failure') expect(run).toThrow(source);
  else expect(run()).toBe(json);
});
