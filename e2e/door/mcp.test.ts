import { cpSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { APPROVER, openBank, outcome, REQUESTER } from './bank';
import { connectMcp, postMcp, toolText } from './protocols';

const example = (path: string) => fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));
const { scripts } = parse(readFileSync(example('interlock.yaml'), 'utf8'));
const ORIGIN = 'https://chat.example.com';

const { stack, service } = await openBank({
  settings: { scripts, auth: { mcp_origins: [ORIGIN] } },
  ownAuth: false,
  env: { DEPLOY_APP_DIR: '.' },
});
cpSync(example('deploy_pipeline/app'), stack.dir, { recursive: true });
await stack.apply(readFileSync(example('deploy_pipeline/route.yaml'), 'utf8'));

const api = stack.as(REQUESTER);
const connect = async (who: any = REQUESTER, options?) =>
  connectMcp(stack.url, await stack.token(who), options);

describe.each([
  ['the 2025 protocol', { versionNegotiation: { mode: 'legacy' } }],
  ['the 2026 protocol', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('the official client, speaking %s', (_, options) => {
  test('sees four tools', async () => {
    const { tools } = await (await connect(REQUESTER, options)).client.listTools();
    expect(tools.map(({ name, inputSchema }) => [name, inputSchema.required])).toEqual([
      ['list_routes', undefined],
      ['start_run', ['route_id', 'goal']],
      ['get_run', ['run_id']],
      ['submit_move', ['run_id', 'decision_id', 'move']],
    ]);
  });

  test('drives deploy_pipeline to deployed in two calls', async () => {
    const { call } = await connect(REQUESTER, options);
    const { json: run } = await call('start_run', {
      route_id: 'deploy_pipeline',
      goal: { version: '1.0.0' },
    });
    expect(run).toMatchObject({
      state: 'ready_to_deploy',
      decision: { moves: [{ move: 'deploy' }] },
    });
    expect(run.chain).toEqual(
      ['run_lint', 'run_tests', 'build_artifact'].map((transition) => ({
        transition,
        actor: 'deterministic',
        ok: true,
      })),
    );

    const move = { run_id: run.run_id, decision_id: run.decision.id, move: 'deploy' };
    expect((await call('submit_move', move)).json).toMatchObject({
      status: 'completed',
      state: 'deployed',
    });
    expect(service.requests).toEqual([]);
  });
});

test('list_routes gives only the routes that the caller can start', async () => {
  const routesFor = async (who) => (await (await connect(who)).call('list_routes')).json.routes;
  const routes = await routesFor({ sub: 'agent-1' });
  expect(routes).toContainEqual({ route_id: 'echo', description: 'Send the goal to the bank.' });
  expect(routes.map(({ route_id }) => route_id)).not.toContain('refund');
  expect(await routesFor(REQUESTER)).toContainEqual({ route_id: 'refund' });
});

test("a person's token cannot decide a gate through MCP", async () => {
  const run = (await api.start('refund')).json;
  const { call } = await connect({ ...APPROVER, roles: [...APPROVER.roles, 'auditor'] });
  expect((await call('get_run', { run_id: run.run_id })).json.decision.moves).toEqual([]);
  const move = { run_id: run.run_id, decision_id: run.decision.id, move: 'approve' };
  expect(await call('submit_move', move)).toMatchObject({
    isError: true,
    json: { code: 'ACTOR_MISMATCH' },
  });
  expect(service.received('POST /pay')).toEqual([]);
});

test('a refusal is a result that the model can act on', async () => {
  const { call, client } = await connect();
  const { json: run } = await call('start_run', { route_id: 'choose', goal: {} });
  expect(
    await call('submit_move', { run_id: run.run_id, decision_id: run.decision.id, move: 'pik' }),
  ).toMatchObject({
    isError: true,
    json: { code: 'INVALID_MOVE', run: { decision: { moves: [{ move: 'pick' }] } } },
  });
  expect((await call('get_run', { runid: run.run_id })).json.detail).toContain(
    'did you mean "run_id"?',
  );
  await expect(client.callTool({ name: 'cancel_run' })).rejects.toThrow(/there are list_routes/);
});

test('a reply does not repeat the goal, and leaves a long output to get_run', async () => {
  const { call } = await connect();
  const report = { text: 'x'.repeat(3000) };
  service.on('POST /echo', { json: report });
  const { json: run, text } = await call('start_run', {
    route_id: 'chat',
    goal: { marker: 'in-the-goal' },
  });
  expect(text).not.toContain('in-the-goal');
  expect(run.outputs.check.$shortened.more).toBe('get_run');
  expect((await call('get_run', { run_id: run.run_id })).json.outputs.check).toEqual(report);
});

test('digits and every string survive, in and out', async () => {
  const fields = String.raw`"id":7615917337495251231,"amount":10.10,"odd":"A\u0000B\ud800"`;
  const reply = await postMcp(api, 'start_run', `{"route_id":"echo","goal":{${fields}}}`);
  expect(service.received('POST /echo')[0].text).toContain(fields);
  expect(toolText(reply)).toContain(fields);
});

test('a page from another origin is refused, even with a good token', async () => {
  const from = (origin) => postMcp(api, 'start_run', '{"route_id":"echo","goal":{}}', { origin });
  for (const origin of ['https://other.example.com', 'null', stack.url]) {
    expect(outcome(await from(origin))).toBe('403 FORBIDDEN');
  }
  expect(service.requests).toEqual([]);

  const preflight = await stack
    .as()
    .fetch('/mcp', { method: 'OPTIONS', headers: { origin: ORIGIN } });
  for (const { status, headers } of [preflight, await from(ORIGIN)]) {
    expect([status < 300, headers.get('access-control-allow-origin')]).toEqual([true, ORIGIN]);
  }
});
