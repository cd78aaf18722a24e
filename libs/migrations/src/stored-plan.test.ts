import { stateOf, writePlan } from '@interlock/plan';
import { expect, test } from 'vitest';
import { readStoredPlan, UnknownFormat } from '.';

const USUAL = { attempts: 3, backoffMs: 200 };
const ANYONE = { roles: ['approver'], claims: [], approvals: 1, allowInitiator: false };
const FAIL = { kind: 'fail' };
const ASK = { kind: 'ask', moves: [] };

const tool = (id: string, effect: string, retry = USUAL) => ({
  id,
  endpoint: { protocol: 'http', service: 'bank', method: 'POST', url: `/${id}` },
  effect,
  timeoutMs: 1000,
  retry,
});
const state = (id: string, onFailure: object, way: object) => ({
  id,
  name: id,
  onFailure,
  transitions: [{ name: id, step: id, actor: 'deterministic', target: 'no', ...way }],
});
const doing = (executor: object) => ({
  work: { kind: 'single', task: { name: 'task', executor: { input: [], ...executor } } },
});
const gate = (onFailure: object, name = 'approve') =>
  state('review', onFailure, { name, actor: 'human', gate: ANYONE, target: 'next' });

function lifted(states: object[], tools = [tool('pay', 'write'), tool('look', 'read')]) {
  const no = {
    id: 'no',
    name: 'no',
    transitions: [],
    onFailure: FAIL,
    ending: { status: 'rejected' },
  };
  const workflow = {
    route: 'refund',
    version: 1,
    requiredClaims: [],
    model: { provider: 'default', retry: USUAL },
    limits: { maxSteps: 10 },
    initial: 'review',
    states: [...states, no],
    tools,
  };
  return readStoredPlan(JSON.stringify({ format: 1, workflow, children: [workflow] }));
}

const approves = (...states: object[]) =>
  lifted(states).workflow.states[0].transitions[0].approvesTarget ?? false;

test('a plan of format 1 keeps its meaning of null, and states no failure route by default', () => {
  const plan = lifted([{ ...gate(FAIL), onlyModelsRemain: true }, state('next', FAIL, {})]);
  for (const workflow of [plan.workflow, ...plan.children]) {
    expect(workflow.nullIsAbsent).toBe(true);
    expect(stateOf(workflow, 'review').onFailure).toEqual({ kind: 'unstated' });
    expect(stateOf(workflow, 'no').onFailure).toEqual(FAIL);
  }
  expect(readStoredPlan(writePlan(plan))).toEqual(plan);
});

test("the default retry becomes today's, and a written one keeps its whole schedule", () => {
  const written = { attempts: 4, backoffMs: 1_200_000 };
  const { tools } = lifted([], [tool('a', 'read'), tool('b', 'read', written)]).workflow;
  expect(tools[0].retry).toEqual({ backoffMs: 200, maxBackoffMs: 15_000, withinMs: 60_000 });
  expect(tools[1].retry).toMatchObject({ ...written, maxBackoffMs: 3_600_000 });
  expect(tools[1].retry.withinMs).toBeGreaterThan((20 + 40 + 60) * 60_000 + 3 * 1000);
});

test("a state machine's approve becomes the gate of an unapproved write behind it", () => {
  const next = (tool: string, more = {}) =>
    state('next', ASK, { ...doing({ kind: 'tool', tool }), ...more });
  expect(approves(gate(ASK), next('pay'))).toBe(true);
  expect(approves(gate(ASK), next('look'))).toBe(false);
  expect(approves(gate(ASK, 'pass'), next('pay'))).toBe(false);
  expect(approves(gate(ASK), next('pay', { approval: { gate: ANYONE, onReject: 'no' } }))).toBe(
    false,
  );
});

test('a gate before a query stage becomes its gate, unless that stage has one of its own', () => {
  const writing = doing({ kind: 'model', role: 'query_formulation', system: '' });
  const stages = (own: object) => [
    gate(FAIL),
    state('next', FAIL, { ...writing, silent: true, target: 'call' }),
    state('call', FAIL, {
      ...doing({ kind: 'tool', tool: 'pay' }),
      approval: { gate: { ...ANYONE, ...own }, onReject: 'no' },
    }),
  ];
  expect(approves(...stages({}))).toBe(true);
  expect(approves(...stages({ roles: ['treasury'] }))).toBe(false);
});

test('a plan of a later format is not read', () => {
  expect(() => readStoredPlan('{"format":3}')).toThrow(UnknownFormat);
});
