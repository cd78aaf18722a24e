import { describe, expect, test } from 'vitest';
import { openBank, outcome, refusalOf } from '../door/bank';
import { connectMcp } from '../door/protocols';
import { spawnCli } from '../harness';

const ROUTES = `
signal: withdrawn
senders: { roles: [portal] }
---
route: cool_off
stages:
  - { id: pause, wait: { for: 2d } }
result: outputs.pause.until
---
route: await
stages:
  - { id: heard, wait: { signal: withdrawn, key: run.id, timeout: 1d } }
result: outputs.heard.why
---
route: details
stages:
  - id: ask
    ask: { question: '"Which card?"', form: { type: object, required: [card] } }
result: outputs.ask.card
---
route: case
stages:
  - id: first
    type: human_gate
    gate:
      roles: [analyst]
      interrupt: [{ signal: withdrawn, key: run.id, next: reject }]
  - id: second
    type: human_gate
    gate: { roles: [analyst], exclude: decisions.first.by }
result: decisions.second.by[0]
`;

const { stack, client } = await openBank({
  definitions: ROUTES,
  files: {
    'nightly.yaml': `
- { schedule: nightly, route_id: guarded, cron: '0 2 * * *', zone: UTC, goal: { due: string(scheduled_at) } }
- { route: guarded, required_claims: [review], stages: [{ id: copy, set: { due: goal.due } }], result: outputs.copy.due }
`,
    'nightly.test.yaml': `
route: guarded
scenarios:
  - name: a tick has its time as its goal
    schedule: nightly
    now: '2027-03-01T02:00:00Z'
    expect: { status: completed, result: '2027-03-01T02:00:00Z' }
`,
  },
});

async function cli(...args: string[]) {
  const { stdout, stderr, exitCode } = await stack.cli(args);
  const text = `${stdout}\n${stderr}`;
  return { text, exitCode, runId: /^run (\S+)/.exec(stdout)?.[1] ?? '' };
}

test('`run` stops at a timer, says until when, and offers no move', async () => {
  const { text, exitCode } = await cli('run', 'cool_off');
  expect(text).toMatch(/waiting at pause \(timer, .*\nuntil: \d{4}-/);
  expect(text).not.toContain('interlock move');
  expect(exitCode).toBe(0);
});

test('a question is shown and answered, on the command line and over MCP', async () => {
  const { text, runId } = await cli('run', 'details');
  expect(text).toContain('question:\n  Which card?');
  expect((await cli('move', runId, 'answer', '--args', '{"card": "card-1"}')).text).toContain(
    'result:\n  card-1',
  );

  const mcp = await connectMcp(stack.url, await stack.token({ sub: 'agent-1' }));
  const { json } = await mcp.call('start_run', { route_id: 'details', goal: {} });
  expect(json.decision).toMatchObject({ reason: 'question', question: 'Which card?' });
});

test('a dev persona may send a signal that the run lists, and nobody else', async () => {
  const { text, runId } = await cli('run', 'case');
  expect(text).toContain(`interrupted by signal: withdrawn with key ${runId}`);
  expect(await cli('signal', 'withdrawn', runId, '--as', 'teller-1')).toMatchObject({
    text: expect.stringContaining('WRONG_SENDER'),
    exitCode: 1,
  });
  expect((await cli('signal', 'withdrawn', runId, '--data', '{')).text).toContain(
    'INVALID_REQUEST',
  );
  expect((await cli('signal', 'withdrawn', runId)).exitCode).toBe(0);
  await stack.as({ sub: 'requester' }).waitFor(runId, ({ status }) => status === 'rejected');
});

test('`show --wait` follows a run past its wait for a signal', async () => {
  const { text, runId } = await cli('run', 'await');
  expect(text).toMatch(/waits for signal: withdrawn with key .*\ndeadline: \d{4}-/);
  const show = spawnCli(['show', runId, '--wait', '120'], { cwd: stack.dir });
  await show.waitFor(/^run /);
  await cli('signal', 'withdrawn', runId, '--data', '{"why": "found it"}');
  expect((await show.child).stdout).toContain('completed\nresult:\n  found it');
});

test('a schedule is tested offline, and applied with the claims of its route', async () => {
  expect((await cli('test', '.')).text).toContain('1 passed, 0 failed');
  expect((await cli('apply', 'nightly.yaml', '--claims', 'other')).text).toContain('FORBIDDEN');
  expect((await cli('apply', 'nightly.yaml')).text).toMatch(/created +schedule +nightly/);
});

describe('a claim', () => {
  test('is shown, explains why others have no move, and is released', async () => {
    const { runId } = await cli('run', 'case');
    expect((await cli('claim', runId, '--as', 'approver-b')).text).toContain(
      'first is claimed by approver-b until',
    );
    const { text } = await cli('show', runId, '--as', 'approver-a');
    expect(text).toMatch(/claimed by: approver-b until [^]*you have no move: .*approver-b/);
    expect((await cli('move', runId, 'approve', '--as', 'approver-a')).text).toContain('CLAIMED');
    expect((await cli('release', runId)).text).toContain('first is not claimed');

    expect((await cli('move', runId, 'approve')).text).toContain('acting as approver-a');
    // The second gate excludes approver-a.
    expect((await cli('move', runId, 'approve')).text).toContain('result:\n  approver-b');
  });

  test('is made and released over HTTP and gRPC, only by those who may', async () => {
    const analyst = (sub: string) => ({ sub, human: true, roles: ['analyst'] });
    const teller = stack.as({ sub: 'teller-1', human: true });
    const { run_id: runId, decision } = (await teller.start('case')).json;
    const post = async (api, verb: string, decision_id = decision.id) =>
      outcome(await api.post(`/v1/runs/${runId}/${verb}`, { decision_id }));
    const [first, second] = [client(analyst('first')), stack.as(analyst('second'))];
    const request = { runId, decisionId: decision.id };

    expect(await post(teller, 'claim')).toBe('403 FORBIDDEN');
    expect(await post(stack.as({ sub: 'stranger' }), 'claim')).toBe('404 NOT_FOUND');
    expect(await post(second, 'claim', 'another')).toBe('409 DECISION_CLOSED');
    expect((await first.claimDecision(request)).decision?.claim?.by).toBe('first');
    expect(await post(second, 'claim')).toBe('409 CLAIMED');
    expect((await first.releaseDecision(request)).decision?.claim).toBeUndefined();
    expect(await post(second, 'claim')).toBe('200');
    expect((await refusalOf(first.submitMove({ ...request, move: 'approve' }))).code).toBe(
      'CLAIMED',
    );
  });
});
