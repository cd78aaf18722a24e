import { expect, test } from 'vitest';
import { joinCases } from './join-cases';
import { layOut } from './lay-out';
import { marksOf } from './marks';
import { partOf, startOfPart } from './part-of';

/** Steps in a row, each of which can be rejected or can fail over to one shared handler. */
function chain(length) {
  const steps = Array.from({ length }, (_, n) => `step_${n}`);
  return {
    initial: 'step_0',
    nodes: [
      ...[...steps, 'handler'].map((id) => ({ id, kind: 'code' })),
      ...['end', 'reject'].map((id) => ({ id, kind: 'end' })),
    ],
    edges: steps.flatMap((from, n) => [
      { from, to: steps[n + 1] ?? 'end', kind: 'deterministic', label: 'yes' },
      { from, to: 'reject', kind: 'deterministic', label: 'no' },
      { from, to: 'handler', kind: 'failure' },
    ]),
  };
}

test('200 states with shared exits stay in a narrow column, and no two boxes overlap', () => {
  const { boxes, lines, width } = layOut(chain(200));
  expect(lines.length + boxes.flatMap(({ exits }) => exits).length).toBe(600);
  expect(width).toBeLessThan(500);
  const overlaps = (a, b) =>
    Math.abs(a.x - b.x) < (a.width + b.width) / 2 &&
    Math.abs(a.y - b.y) < (a.height + b.height) / 2;
  expect(boxes.filter((a) => boxes.some((b) => a !== b && overlaps(a, b)))).toEqual([]);
});

test('of 2,000 states, the part around any one is drawn, with the way on written in its last box', () => {
  const graph = chain(1997);
  for (const { id } of graph.nodes) {
    expect(partOf(graph, startOfPart(graph, id)).nodes.some((node) => node.id === id)).toBe(true);
  }
  const { boxes } = layOut(partOf(graph, startOfPart(graph, 'step_1000')));
  expect(boxes.at(-1).exits.map(({ to }) => to)).toEqual(['step_1200', 'reject', 'handler']);
});

test('the arrow that a run took is marked, and not another between the same states', () => {
  const graph = chain(6);
  graph.edges.push({ from: 'step_1', to: 'reject', kind: 'failure', label: 'failed' });
  const path = ['step_0', 'step_1'].map((state) => ({ state, transition: state, ok: true }));
  const { states, taken } = marksOf(graph, { path, state: 'reject', status: 'rejected' });
  expect(Object.fromEntries(states)).toEqual({ step_0: 'done', step_1: 'done', reject: 'stopped' });
  expect([...taken].map(({ label }) => label)).toEqual(['yes', 'no']);
});

test.each([
  [{ transition: 'reject', ok: true }, 'reject'],
  [{ transition: 'pay', move: 'timeout', ok: false }, 'timeout'],
])('a call that was never approved is marked neither done nor failed: %o', (step, label) => {
  const nodes = [{ id: 'reject', kind: 'end', detail: 'rejected' }];
  const edges = [
    { from: 'pay', to: 'reject', kind: 'human', label: 'reject' },
    { from: 'pay', to: 'reject', kind: 'timeout', label: 'timeout' },
  ];
  const path = [{ ...step, state: 'pay', actor: 'human' }];
  const { states, taken } = marksOf({ nodes, edges }, { path, state: 'pay', status: 'rejected' });
  expect(states.get('pay')).toBe('stopped');
  expect([...taken].map((arrow) => arrow.label)).toEqual([label]);
});

test('cases that lead to the same stage are one arrow, so that neither is claimed to have held', () => {
  const edges = ['sanctioned', 'high', 'low'].map((label) => ({
    from: 'risk',
    to: label === 'low' ? 'activate' : 'review',
    kind: 'deterministic',
    label,
  }));
  expect(joinCases({ edges }).edges.map(({ label }) => label)).toEqual([
    'sanctioned or high',
    'low',
  ]);
});

test("without labels, a step that code chose marks no person's arrow to the same state", () => {
  const edges = [
    { from: 'check', to: 'done', kind: 'deterministic' },
    { from: 'check', to: 'done', kind: 'human', label: 'override' },
  ];
  const path = [{ state: 'check', transition: 'pass', actor: 'deterministic', ok: true }];
  const progress = { path, state: 'done', status: 'completed' };
  expect([...marksOf({ initial: 'check', nodes: [], edges }, progress).taken]).toEqual([edges[0]]);
});

test.each(['timeout', 'interrupt'])(
  'a wait that ends by %s marks that arrow, and a deadline on the way breaks no arrow',
  (move) => {
    const graph = {
      initial: 'file',
      nodes: Object.entries({ file: 'code', ruling: 'wait', late: 'deadline', close: 'code' }).map(
        ([id, kind]) => ({ id, kind }),
      ),
      edges: [
        { from: 'file', to: 'ruling', kind: 'deterministic' },
        ...['deterministic', 'timeout', 'interrupt'].map((kind) => ({
          from: 'ruling',
          to: 'close',
          kind,
        })),
      ],
    };
    const path = [
      { state: 'file', ok: true },
      { state: 'late', ok: true },
      { state: 'ruling', ok: false, move },
    ].map((step) => ({ ...step, transition: step.state, actor: 'deterministic' }));
    const { states, taken } = marksOf(graph, { path, state: 'close', status: 'running' });
    expect(Object.fromEntries(states)).toMatchObject({ late: 'done', ruling: 'stopped' });
    expect([...taken].map(({ kind }) => kind)).toEqual(['deterministic', move]);
  },
);
