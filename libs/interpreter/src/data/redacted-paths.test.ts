import { describe, expect, it } from 'vitest';
import { check, documents, drive } from '../testing/drive';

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

describe('a redacted field that reads several values', () => {
  const rows = (key) => [{ [key]: '4111111111111111', kind: 'debit' }];
  const each = (list) => ({ ...pay({ number: 'item.pan' }), for_each: list });

  it.each([
    [
      'either of two',
      { a: '4111111111111111', b: '4222222222222222', kind: 'debit' },
      pay({ number: 'goal.kind == "debit" ? goal.a : goal.b' }),
    ],
    [
      'the one that a filter finds',
      { rows: rows('pan') },
      pay({ number: 'goal.rows.filter(row, row.kind == "debit")[0].pan' }),
    ],
    [
      'the one at a key',
      { cards: { debit: '4111111111111111' }, kind: 'debit' },
      pay({ number: 'goal.cards[goal.kind]' }),
    ],
    [
      'a field of the one at a key',
      { cards: { debit: { pan: '4111111111111111' } }, kind: 'debit' },
      pay({ number: 'goal.cards[goal.kind].pan' }),
    ],
    [
      'the one at a key of digits',
      { cards: { 1001: '4111111111111111' }, kind: 'debit' },
      pay({ number: 'goal.cards["1001"]' }),
    ],
    [
      'a field of either of two',
      { rows: rows('pan') },
      pay({ number: '(has(goal.rows) ? goal.rows : goal.more)[0].pan.trim()' }),
    ],
    [
      'an entry of a written map',
      { a: '4111111111111111', b: '4222222222222222', kind: 'debit' },
      pay({ number: '{"debit": goal.a, "credit": goal.b}[goal.kind]' }),
    ],
    [
      'plain items of two lists',
      { a: ['4111111111111111'], b: ['4222222222222222'], kind: 'debit' },
      { ...pay({ number: 'item' }), for_each: 'goal.a + goal.b' },
    ],
    [
      'items that are mapped, joined and filtered',
      { main: '4111111111111111', rows: rows('number') },
      each(
        '([{"pan": goal.main, "kind": "debit"}] + goal.rows.map(r, {"pan": r.number, "kind": r.kind})).filter(c, c.kind == "debit")',
      ),
    ],
    ['items of two lists', { a: rows('pan'), b: rows('pan') }, each('goal.a + goal.b')],
    [
      'items that are made by a map',
      { rows: rows('number') },
      each('goal.rows.map(row, {"pan": row.number, "kind": row.kind})'),
    ],
  ])('masks %s, and not what chooses it', (_, given, stage) => {
    const d = drive({ tools, stages: [ask, stage] }, given);
    expect(d.prompt).not.toMatch(/4\d{15}/);
    expect(d.prompt).toContain('"kind":"debit"');
    expect(d.say().body.card.number).toBe('4111111111111111');
  });

  const joined = 'goal.bin + goal.rest';
  const start = { kind: 'agent', invoke: { route_id: 'kid' } };
  const kid = { route: 'kid', redact: ['goal.pan'], stages: [ask] };

  it.each([
    ['an input', [pay({ number: joined })]],
    ['a set', [{ id: 'a', set: { n: joined } }, pay({ number: 'outputs.a.n' })]],
    [
      'a set that is reached twice',
      [
        { id: 'a', set: { x: 'goal.other', y: joined } },
        { id: 'b', set: { z: 'outputs.a.y' } },
        pay({ number: 'goal.first ? outputs.a.x : outputs.b.z' }),
      ],
    ],
    ["a child's goal", [{ id: 'kid', tool: 'start', input: { pan: joined } }]],
  ])('and joins them in %s is refused until each part is redacted', (_, stages) => {
    const spec = (...redact) => ({ tools: { ...tools, start }, stages, route: { redact } });
    const errors = (...redact) =>
      check([...documents(spec(...redact)), kid]).problems.filter(
        ({ severity }) => severity === 'error',
      );
    expect(errors('goal.rest')).toMatchObject([
      { code: 'PART_NOT_REDACTED', message: expect.stringContaining('redacts "goal.bin";') },
    ]);
    expect(errors('goal.bin', 'goal.rest')).toEqual([]);
  });
});

it('a set that reads a field of its own output is followed to an end', () => {
  const walk = { id: 'walk', set: { n: 'has(outputs.walk) ? outputs.walk.n.next : goal.pan' } };
  const d = drive({ tools, stages: [ask, walk, pay({ number: 'outputs.walk.n' })] }, goal);
  expect(d.prompt).not.toContain(goal.pan);
});
