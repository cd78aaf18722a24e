import { expect, it } from 'vitest';
import { applyChanges, UnreadableHistory } from '..';
import { APPROVER, compile, Drive, drive } from '../testing/drive';

const stored = (d) => JSON.stringify([d.events, d.changes]).length;

it('a history grows with its outputs, though every request repeats the goal and all the notes', () => {
  const play = (count) => {
    const stages = Array.from({ length: count }, (_, n) =>
      n % 2
        ? { id: `s${n}`, llm_role: 'synthesis' }
        : { id: `s${n}`, tool: 'log', input: { copy: 'goal.text' } },
    );
    const d = drive({ tools: { log: {} }, stages }, { text: 'g'.repeat(50_000) });
    for (let n = 0; n < count; n++) {
      if (n % 2) d.say(`${n} ${'a'.repeat(500)}`);
      else d.reply({ n, text: `${n} ${'r'.repeat(500)}` });
    }
    return stored(d);
  };
  const [short, middle, long] = [20, 120, 220].map(play);
  expect((long - middle) / (middle - short)).toBeLessThan(1.05);
  expect((long - middle) / 100).toBeLessThan(2500);
});

it('no change holds a copy of a remembered note, so erasing its run leaves none', () => {
  const plan = compile({
    route: { memory: { working: 'session' } },
    tools: { pay: { reconcile: 'find', redact: ['pin'] }, find: { effect: 'read' }, undo: {} },
    stages: [
      { id: 'review', type: 'human_gate' },
      { id: 'pay', tool: 'pay', side_effect: true, compensate: 'undo' },
      { id: 'sort', llm_role: 'classify', labels: ['a'] },
    ],
  });
  const d = new Drive(plan, {}, { memories: 1 });
  d.apply({ type: 'remembered', from: 'earlier', notes: ['EARLIER with 98765 in it'] });
  d.move(APPROVER, 'approve')
    .fail('interrupted')
    .reply({ done: true, output: { pin: 98765 } })
    .say('b');
  expect(d.call.request.messages[1].content).toContain('EARLIER with [redacted] in it');
  expect(JSON.stringify(d.changes)).not.toContain('EARLIER');

  d.events[1] = { ...d.events[1], notes: [] };
  const { after } = d.appliedEvents.at(-1);
  expect(after.trail).toEqual(d.run.trail);
  expect(JSON.stringify([after.calls, after.undo])).not.toContain('EARLIER');
});

it('a change from a later release is never passed over', () => {
  const { plan, run, events } = drive({ stages: [{ id: 'a', llm_role: 'synthesis' }] });
  expect(() => applyChanges(plan, run, events[0], [['teleported', {}]] as any)).toThrow(
    UnreadableHistory,
  );
});
