import { checkDefinitions, formatProblem, parseShape, readYaml } from '@interlock/definitions';
import type { Plan } from '@interlock/plan';
import { decideAgain } from '../history';
import { Playback } from '../playback';
import { Suite } from '../scenario';
import { testScenarios } from '../test-scenarios';

export const PAYOUT = `
route: payout
workflow_id: payout
tool_manifest: payout
---
workflow: payout
stages:
  - id: score
    tool: score
    branch: { value: outputs.score.points > 70, cases: { true: review, false: pay } }
  - { id: review, type: human_gate, gate: { roles: [reviewer], timeout: 2d } }
  - { id: pay, tool: pay, input: { amount: goal.amount } }
  - { id: confirm, llm_role: synthesis, prompt: Confirm the payout. }
---
manifest: payout
tools: [score, pay, audit, welcome]
---
capability: score
invoke: { service: bank, method: GET, url: /score }
---
capability: audit
invoke: { service: bank, method: POST, url: /audit }
send: all
effect: read
---
capability: pay
invoke: { service: bank, method: POST, url: /pay }
input_schema: { type: object, properties: { amount: { type: number } } }
---
capability: welcome
kind: agent
invoke: { route_id: greeting }
---
route: greeting
workflow_id: greeting
---
workflow: greeting
stages: [{ id: greet, llm_role: synthesis, prompt: Say hello. }]
`;

export type Edit = [from: string, to: string];

export const CONFIRM = '  - { id: confirm';
export const WITH_CHILD: Edit = [CONFIRM, `  - { id: welcome, tool: welcome }\n${CONFIRM}`];
export const WITH_LOOP: Edit = [
  CONFIRM,
  `  - { id: audit, tool: audit, for_each: '[1, 2, 3]', concurrency: 1, input: { n: item } }\n${CONFIRM}`,
];

/** A route's plan, with each edit made to its text. */
export function planOf(route: string, written: string, edits: Edit[]): Plan {
  const text = edits.reduce((source, [from, to]) => {
    if (!source.includes(from)) throw new Error(`nothing to edit: ${from}`);
    return source.replace(from, to);
  }, written);
  const { ok, problems, routes } = checkDefinitions([{ path: `${route}.yaml`, text }]);
  if (!ok) throw new Error(problems.map(formatProblem).join('\n'));
  return routes.find(({ id }) => id === route)!.plan;
}

export const payoutPlan = (...edits: Edit[]) => planOf('payout', PAYOUT, edits);

/** A file of one scenario, whose own lines start at line 5. */
export const fileOf = (lines: string[]) => ({
  path: 'payout.test.yaml',
  text: ['route: payout', 'goal: { amount: 10.10 }', 'scenarios:', '  - name: it']
    .concat(lines.map((line) => `    ${line}`))
    .join('\n'),
});

export const report = (file: { path: string; text: string }, plan = payoutPlan()) =>
  testScenarios([file], new Map([['payout', plan]]));

/** The history of a run that gets these replies and moves. */
export const historyOf = (plan: Plan, lines: string[]) =>
  historyOfFile(plan, fileOf([...lines, 'expect: { status: waiting }']));

export function historyOfFile(plan: Plan, file: { path: string; text: string }) {
  const [document] = readYaml(file).documents;
  const { goal, now, scenarios } = parseShape(Suite, document).value!;
  const playback = new Playback(plan, { now, ...scenarios[0] }, goal!);
  playback.play();
  const { events } = playback;
  return { plan, events, appliedEvents: [...decideAgain(plan, events)] };
}

export const scored = (points: number) => ['replies:', `  score: { body: { points: ${points} } }`];
export const PAID = [
  '  pay: { body: { id: 7615917337495251231 } }',
  '  confirm: { answer: Paid. }',
];
export const APPROVE = '{ move: approve, by: reviewer-1, roles: [reviewer] }';
