import { expect, it } from 'vitest';
import { drive } from '../testing/drive';

const tools = { pay: { send: ['card'], redact: ['card.number'] } };
const goal = { pan: '4111111111111111', name: 'A. Customer' };
const ask = { id: 'sort', llm_role: 'classify' };
const pay = (card) => ({ id: 'pay', tool: 'pay', input: { card } });

it.each([
  ['a nested input', [ask, pay({ number: 'goal.pan', holder: 'goal.name' })]],
  [
    'two sets',
    [
      ask,
      { id: 'a', set: { n: 'goal.pan', holder: 'goal.name' } },
      { id: 'b', set: { card: { number: 'outputs.a.n', holder: 'outputs.a.holder' } } },
      pay('outputs.b.card'),
    ],
  ],
])('a value that reaches a redacted field through %s is masked from the start', (_, stages) => {
  const d = drive({ tools, stages }, goal);
  expect(d.prompt).toBe('goal: {"pan":"[redacted]","name":"A. Customer"}');
  expect(d.say().body).toEqual({ card: { number: goal.pan, holder: goal.name } });
});
