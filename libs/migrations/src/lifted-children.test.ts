import { expect, test } from 'vitest';
import { HistoryReader, readStoredPlan, startedPrivately } from '.';

const retry = { attempts: 3, backoffMs: 200 };
const onFailure = { kind: 'fail' };
const END = { id: 'end', name: 'end', transitions: [], onFailure, ending: { status: 'completed' } };

const stage = (id: string, target: string, task: object) => {
  const work = { kind: 'single', task: { name: id, ...task } };
  const transitions = [{ name: id, step: id, actor: 'deterministic', target, work }];
  return { id, name: id, onFailure, transitions };
};

const workflowOf = (route: string, states: { id: string }[]) => ({
  route,
  version: 1,
  requiredClaims: [],
  model: { provider: 'default', retry },
  limits: { maxSteps: 10 },
  initial: states[0].id,
  states: [...states, END],
  tools: [
    {
      id: 'look',
      endpoint: { protocol: 'http', service: 'bank', method: 'POST', url: '/look' },
      effect: 'read',
      timeoutMs: 1000,
      retry,
    },
  ],
});

const look = { kind: 'tool', tool: 'look', input: [] };
const child = workflowOf('child', [stage('look', 'end', { executor: look })]);
const started = { type: 'started', run: 'r', initiator: 'teller', goal: '{"why":"ask"}' };

function read(workflow: object, events: object[], isPrivate?: boolean) {
  const text = JSON.stringify({ format: 1, workflow, children: [child] });
  const reader = new HistoryReader({ plan: readStoredPlan(text), text }, undefined, isPrivate);
  return events.map((event) => reader.next(1, { at: 1, ...event } as any)).at(-1).after;
}

test.each([
  ['outputs.screen.why', true],
  ['goal.why', false],
])('whether a child that format 1 started with %s is private: %s', (source, isPrivate) => {
  const input = [['why', source]];
  const executor = { kind: 'child', tool: 'start', route: 'child', join: true, fields: [], input };
  const states = [
    stage('screen', 'go', { executor: look, private: true }),
    stage('go', 'end', { executor }),
  ];
  const parent = read(workflowOf('parent', states), [
    started,
    { type: 'call_sent', call: 1, effect: 'read' },
    { type: 'call_ended', call: 1, outcome: { kind: 'replied', body: '{"why":"listed"}' } },
    { type: 'child_started', call: 2, child: 'c' },
  ]);
  expect(parent.children.size).toBe(1);
  expect(read(child, [started], startedPrivately(parent, 'c')).private).toBe(isPrivate);
});

test('a child that wrote and failed under format 1 is kept for the next visit of its stage', () => {
  const executor = {
    kind: 'child',
    tool: 'start',
    route: 'child',
    join: true,
    fields: [],
    input: [],
  };
  const states = [
    { ...stage('go', 'end', { executor }), onFailure: { kind: 'goto', target: 'repair' } },
    stage('repair', 'go', { executor: look }),
  ];
  const usage = { steps: 1, modelCalls: 0, inputTokens: 0, outputTokens: 0 };
  const error = { code: 'HTTP_422', message: 'refused' };
  const parent = read(workflowOf('parent', states), [
    started,
    { type: 'child_started', call: 1, child: 'c' },
    { type: 'child_ended', call: 1, status: 'failed', result: 'null', error, usage, wrote: true },
  ]);
  expect(parent.stateName).toBe('repair');
  expect(parent.finished.get('go')).toMatchObject([{ child: { run: 'c', lastingWrite: true } }]);
});
