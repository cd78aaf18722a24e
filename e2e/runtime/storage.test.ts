import { expect, test } from 'vitest';
import { completion } from '../harness';
import { call, route, TELLER, tool, useWorld, yaml } from './world';

const NOTE = 2_000;
const steps = (count: number) =>
  Array.from({ length: count }, (_, n) =>
    n % 2 ? { id: `ask_${n}`, llm_role: 'synthesis' } : call('look', { id: `look_${n}` }),
  );

const world = useWorld({
  definitions: yaml(
    tool('look', 'read'),
    ...route('short', steps(20)),
    ...route('long', steps(80)),
    ...route('wide', [
      ...steps(10),
      { id: 'each', llm_role: 'synthesis', for_each: 'goal.items', concurrency: 8 },
    ]),
  ),
});

/** Every reply is a note of its own, so that no two can be stored as one. */
async function measure(routeId: string, goal: object) {
  const { stack, bank, model } = world;
  let replies = 0;
  const note = () => `${(replies += 1)} `.padEnd(NOTE, 'x');
  for (const standIn of [bank, model]) standIn.reset();
  bank.on('*', () => ({ json: { text: note() } }));
  model.on('*', () => completion(note()));
  const { json: run } = await stack.as(TELLER).start(routeId, { about: note(), ...goal });
  expect((await stack.as(TELLER).waitFor(run.run_id)).status).toBe('completed');
  const [{ stored }] = await stack.query(
    `SELECT sum(octet_length(concat(facts, payload, changes)))::int AS stored
     FROM runtime.events WHERE run_id = $1`,
    [run.run_id],
  );
  const sent = [...bank.requests, ...model.requests].reduce(
    (sum, { text }) => sum + text.length,
    0,
  );
  return { stored, sent, received: replies * NOTE };
}

test('a history grows with its outputs, although each request repeats all the earlier ones', async () => {
  const [short, long] = [await measure('short', {}), await measure('long', {})];
  expect(long.sent / short.sent).toBeGreaterThan(14);
  expect(long.stored / short.stored).toBeLessThan(4.2);
  expect(long.stored).toBeLessThan(4 * long.received);
});

test('a fan-out stores the goal and the notes once, and not once for each prompt', async () => {
  const { stored, sent, received } = await measure('wide', { items: [...Array(100).keys()] });
  expect(sent).toBeGreaterThan(9 * received);
  expect(stored).toBeLessThan(5 * received);
});
