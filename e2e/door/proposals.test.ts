import { expect, test } from 'vitest';
import { openBank, REQUESTER } from './bank';

const { stack, service, client } = await openBank();
await stack.apply(`route: credit
workflow_id: credit
tool_manifest: bank
---
workflow: credit
stages:
  - id: review
    type: human_gate
    gate:
      approvals: 2
      form: { type: object, properties: { amount: { type: number } } }
  - id: pay
    tool: pay
    side_effect: true
    input: { amount: 'has(outputs.review.amount) ? outputs.review.amount : 1' }
`);

const person = (name: string) => ({ sub: `approver-${name}`, human: true, roles: ['approver'] });

/** Ways for a second person to approve, with these arguments or with none. */
const VOTES = {
  HTTP: (run, args?) => stack.as(person('b')).move(run, 'approve', { arguments: args ?? null }),
  gRPC: (run, args?) =>
    client(person('b')).submitMove({
      runId: run.run_id,
      decisionId: run.decision.id,
      move: 'approve',
      arguments: args,
    }),
  'the command line': (run, args?) =>
    stack.cli([
      ...['move', run.run_id, 'approve', '--as', 'approver-b', '--decision', run.decision.id],
      ...(args ? ['--args', JSON.stringify(args)] : []),
    ]),
};

async function proposed() {
  const started = await stack.as(REQUESTER).start('credit');
  return (await stack.as(person('a')).move(started, 'approve', { arguments: { amount: 10 } })).json;
}

test.each(Object.keys(VOTES))('over %s, no arguments are a vote for the proposal', async (way) => {
  await VOTES[way](await proposed());
  expect(service.received('POST /pay').map(({ json }) => json.amount)).toEqual([10]);
});

test.each(Object.keys(VOTES))('over %s, empty arguments are another proposal', async (way) => {
  const run = await proposed();
  await VOTES[way](run, {});
  const { decision } = await client(person('c')).getRun({ runId: run.run_id });
  expect(decision?.id).not.toBe(run.decision.id);
  expect(decision?.approvedBy).toEqual(['approver-b']);
  expect(service.received('POST /pay')).toEqual([]);
});

test('the command line does not vote for values that replaced others, unless told the decision', async () => {
  const { run_id, decision } = await proposed();
  const { stderr } = await stack.cli(['move', run_id, 'approve', '--as', 'approver-b']);
  expect(stderr).toContain('approver-a has proposed other values');
  expect(stderr).toContain(`--decision ${decision.id}`);
  expect(service.received('POST /pay')).toEqual([]);
});
