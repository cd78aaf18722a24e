import { describe, expect, test } from 'vitest';
import { completion, until } from '../harness';
import {
  approver,
  call,
  childTool,
  gate,
  heldReply,
  jobsOf,
  OPERATOR,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const say = { id: 'say', llm_role: 'synthesis' };
const chat = (id: string, prompt: string, ttl = '1h') =>
  route(id, [{ ...say, prompt }], { memory: { working: 'session', ttl } });
const recalling = (id: string, shared: boolean) =>
  route(id, [say], { memory: { long_term: { key: 'goal.customer', recall: 2, shared } } });
const child = (name: string, more = {}) => ({
  id: 'child',
  tool: `start_${name}`,
  input: { n: '1' },
  ...more,
});

const world = useWorld({
  runtimes: 2,
  testClock: true,
  definitions: yaml(
    tool('look', 'read'),
    tool('pay'),
    tool('notify'),
    ...chat('chat', 'First.'),
    ...chat('brief', 'Brief.', '1m'),
    ...recalling('own', false),
    ...recalling('common', true),
    ...route('looker', [call('look')]),
    ...route('gated', [call('pay', { side_effect: true }), gate('review')]),
    childTool('start_looker', 'looker'),
    childTool('start_gated', 'gated'),
    ...route('parent', [child('looker'), call('notify')]),
    ...route('patient', [child('gated'), call('notify')]),
    ...route('detached', [child('gated', { join: false })]),
    ...route('payer', [call('pay')]),
    childTool('start_payer', 'payer'),
    ...route('plain', [child('payer')]),
    childTool('start_plain', 'plain'),
    ...route('escalating', [child('payer', { on_failure: 'escalate' })]),
    ...route('approved', [child('payer', { side_effect: true, on_failure: 'escalate' })]),
    ...route('approved_above', [child('plain', { side_effect: true })]),
    ...route('let_go', [child('payer', { join: false })]),
    ...route('approved_and_let_go', [child('payer', { side_effect: true, join: false })]),
    ...route('undone', [call('notify', { compensate: 'notify' }), child('payer')]),
    ...route('gone_on', [child('payer', { on_failure: 'end' })]),
    ...route('repairing', [
      child('payer', { again: 'unfinished', on_failure: 'repair', next: 'end' }),
      { ...gate('repair'), next: 'child' },
    ]),
    ...route('many', [
      child('looker', { for_each: 'goal.items', concurrency: 8, input: { n: 'item' } }),
    ]),
  ),
});

/** Starts a run whose model answers `answer`, and gives what that model was told. */
async function ask(
  routeId: string,
  answer: string,
  { caller = TELLER, goal = {}, ...more }: any = {},
) {
  world.model.on('*', completion(answer));
  const { json: run } = await world.stack.as(caller).start(routeId, goal, more);
  const [system, user] = world.model.requests.at(-1).json.messages;
  const notes = [...user.content.matchAll(/^- "?([^"\n]*)/gm)].map(([, note]) => note);
  return { run, system: system.content, notes };
}

describe('a session', () => {
  test("gives a turn the earlier turns' notes, and none to another caller or session", async () => {
    await ask('chat', 'one', { session_id: 'a' });
    await ask('chat', 'two', { session_id: 'a' });
    expect((await ask('chat', 'three', { session_id: 'a' })).notes).toEqual(['one', 'two']);
    expect((await ask('chat', 'x', { session_id: 'b' })).notes).toEqual([]);
    expect(
      (await ask('chat', 'x', { session_id: 'a', caller: { sub: 'teller-2' } })).notes,
    ).toEqual([]);
    expect((await ask('chat', 'x')).notes).toEqual([]);
  });

  test('runs one turn at a time', async () => {
    const thinking = heldReply(completion('slow'));
    world.model.on('*', thinking.answer);
    const teller = world.stack.as(TELLER);
    const replies = await Promise.all(
      Array.from({ length: 10 }, () => teller.start('chat', {}, { session_id: 'busy', wait: 0 })),
    );
    thinking.release();
    const codes = replies.map(({ json }) => json.code ?? json.status).sort();
    expect(codes).toEqual([...Array(9).fill('SESSION_BUSY'), 'running']);
    await teller.waitFor(replies.find(({ status }) => status === 202).json.run_id);
    expect((await ask('chat', 'next', { session_id: 'busy' })).notes).toEqual(['slow']);
  });

  test('lets no turn begin beside an earlier one that was resumed, nor the other way round', async () => {
    const teller = world.stack.as(TELLER);
    const turn = (wait?: number) => teller.start('chat', {}, { session_id: 'resumed', wait });
    const resume = () => world.stack.as(OPERATOR).post(`/v1/runs/${failed.run_id}/resume?wait=0`);
    const [second, again] = [heldReply(completion('two')), heldReply(completion('one'))];
    world.model.on('*', { status: 400 }, second.answer, again.answer);
    const { json: failed } = await turn();
    const { json: running } = await turn(0);
    expect((await resume()).json.code).toBe('SESSION_BUSY');
    second.release();
    await teller.waitFor(running.run_id);
    expect((await resume()).json.status).toBe('running');
    expect((await turn()).json.code).toBe('SESSION_BUSY');
    again.release();
    await teller.waitFor(failed.run_id);
  });

  test("stays on its first turn's version", async () => {
    const { stack } = world;
    await ask('chat', 'one', { session_id: 'pinned' });
    await stack.apply(yaml(...chat('chat', 'Second.')));
    expect((await ask('chat', 'x', { session_id: 'fresh' })).system).toBe('Second.');
    const later = await ask('chat', 'two', { session_id: 'pinned' });
    expect(later).toMatchObject({ run: { route_version: 1 }, system: 'First.', notes: ['one'] });
  });

  test('starts afresh once it has been idle for its ttl', async () => {
    await ask('brief', 'one', { session_id: 'a' });
    await world.stack.clock.advance(60_000);
    expect((await ask('brief', 'two', { session_id: 'a' })).notes).toEqual([]);
  });

  test('keeps the newest notes within its bound', async () => {
    for (const letter of 'abc') await ask('chat', letter.repeat(30_000), { session_id: 'long' });
    const { notes } = await ask('chat', 'x', { session_id: 'long' });
    expect(notes.map((note) => [note[0], note.length])).toEqual([
      ['a', 4000],
      ['b', 30_000],
      ['c', 30_000],
    ]);
  });
});

describe('long-term memory', () => {
  const other = { sub: 'teller-2' };
  const goal = { customer: 'applicant-7' };

  test("recalls the caller's last results for the key, and no others", async () => {
    for (const answer of ['one', 'two', 'three']) await ask('own', answer, { goal });
    expect((await ask('own', 'x', { goal })).notes).toEqual(['two', 'three']);
    expect((await ask('own', 'x', { goal: { customer: 'applicant-8' } })).notes).toEqual([]);
    expect((await ask('own', 'x', { goal, caller: other })).notes).toEqual([]);
  });

  test('crosses callers when it is shared', async () => {
    await ask('common', 'one', { goal });
    expect((await ask('common', 'x', { goal, caller: other })).notes).toEqual(['one']);
  });

  test('refuses a goal without its key', async () => {
    expect((await world.stack.as(TELLER).start('own', {})).json.code).toBe('INVALID_GOAL');
  });
});

describe('a child', () => {
  const childOf = async (parent: any) =>
    (await world.stack.as(TELLER).get(`/v1/runs/${parent.children[0].run_id}`)).json;

  test("ends within its parent's start, and gives the parent its result", async () => {
    const { json: run } = await world.stack.as(TELLER).start('parent');
    expect(run).toMatchObject({
      status: 'completed',
      outputs: { child: { run_id: run.children[0].run_id, status: 'completed', result: 'Done.' } },
    });
    expect(await childOf(run)).toMatchObject({ parent_run_id: run.run_id, goal: { n: 1 } });
    expect(world.bank.requests.map(({ path }) => path)).toEqual(['/look', '/notify']);
  });

  test('that waits leaves its parent with no job, and wakes it when it ends', async () => {
    const { stack } = world;
    const { json: parent } = await stack.as(TELLER).start('patient');
    expect(parent.decision).toMatchObject({ reason: 'child', moves: [] });
    const jobs = await jobsOf(stack, parent.run_id);
    expect(jobs.filter(({ name }) => name !== 'timers')).toEqual([]);

    const paid = await stack.as(approver('a')).move(await childOf(parent), 'approve');
    await stack.as(approver('a')).move(paid, 'approve');
    await stack.as(TELLER).waitFor(parent.run_id, (run) => run.status === 'completed');
    expect(world.bank.requests.map(({ path }) => path)).toEqual(['/pay', '/notify']);
  });

  test('is cancelled with its parent, which after its approved write takes an operator', async () => {
    const { stack } = world;
    const { json: parent } = await stack.as(TELLER).start('patient');
    await stack.as(approver('a')).move(await childOf(parent), 'approve');
    const cancel = (caller) => stack.as(caller).post(`/v1/runs/${parent.run_id}/cancel`);
    expect((await cancel(TELLER)).json.code).toBe('FORBIDDEN');
    expect((await cancel(OPERATOR)).json.status).toBe('cancelled');
    expect((await childOf(parent)).status).toBe('cancelled');
  });

  test('that is not joined outlives its parent', async () => {
    const { json: parent } = await world.stack.as(TELLER).start('detached');
    expect(parent.status).toBe('completed');
    await until(async () => (await childOf(parent)).decision?.reason === 'approval');
  });

  test('that failed is resumed with its parent, and not started again', async () => {
    world.bank.on('POST /look', { status: 400 }, { status: 400 }, {});
    const { json: failed } = await world.stack.as(TELLER).start('parent');
    const resume = async () =>
      (await world.stack.as(OPERATOR).post(`/v1/runs/${failed.run_id}/resume`)).json;
    expect(failed.error.code).toBe('CHILD_FAILED');
    expect((await resume()).status).toBe('failed');
    expect(await resume()).toMatchObject({ status: 'completed', children: failed.children });
  });

  test('is started exactly once for each item, whichever replica hears of its end', async () => {
    const items = Array.from({ length: 30 }, (_, n) => n);
    const teller = world.stack.as(TELLER);
    const { json } = await teller.start('many', { items });
    const run = await teller.waitFor(json.run_id, ({ status }) => status === 'completed');
    expect(run.outputs.child.map(({ status }) => status)).toEqual(items.map(() => 'completed'));
    const asked = world.bank.requests.map((request) => request.json.n);
    expect(asked.sort((a, b) => a - b)).toEqual(items);
  });
});

describe('a child whose payment was refused', () => {
  const operator = () => world.stack.as(OPERATOR);
  const resume = async (run) => (await operator().post(`/v1/runs/${run.run_id}/resume`)).json;
  const payments = () => world.bank.requests.filter(({ path }) => path === '/pay').length;
  const rested = ({ run_id }) =>
    operator().waitFor(
      run_id,
      (run) => run.status !== 'running' && run.decision?.reason !== 'child',
    );
  const approve = async (run) => {
    await world.stack.as(approver('a')).move(await rested(run), 'approve');
    return rested(run);
  };

  async function begin(routeId: string) {
    world.bank.on('POST /pay', { status: 403 }, {});
    let parent = await rested((await world.stack.as(TELLER).start(routeId)).json);
    if (parent.decision?.reason === 'approval') parent = await approve(parent);
    let failed = parent;
    while (failed.children) failed = await rested(failed.children[0]);
    expect(failed.status).toBe('failed');
    return { parent, failed };
  }

  test.each([
    ['approved', 'approved again; retry or resume'],
    ['approved_above', 'approved again; retry or resume'],
    ['approved_and_let_go', 'people approved one start'],
    ['undone', 'it was compensated'],
    ['gone_on', 'it is completed'],
    ['repairing', 'would not learn of it; retry or resume'],
  ])('is not resumed by itself under the parent %s', async (routeId, reason) => {
    const { parent, failed } = await begin(routeId);
    expect(failed.actions).toEqual([]);
    const refusal = await resume(failed);
    expect(refusal).toMatchObject({ code: 'INVALID_MOVE', run: { actions: [] } });
    expect(JSON.stringify(refusal)).toContain(reason);
    expect(JSON.stringify(refusal)).toContain(`the parent run ${parent.run_id}`);
    expect(payments()).toBe(1);
  });

  test("is resumed by its parent's retry, once that is approved", async () => {
    const { parent } = await begin('approved');
    await operator().move(parent, 'retry');
    expect(payments()).toBe(1);
    expect(await approve(parent)).toMatchObject({ status: 'completed', children: parent.children });
    expect(payments()).toBe(2);
  });

  test.each([
    ['plain', resume],
    ['escalating', (parent) => operator().move(parent, 'retry')],
    ['let_go', () => {}],
  ])('is resumed by itself, and pays once, under the parent %s', async (routeId, goOn) => {
    const { parent, failed } = await begin(routeId);
    expect(failed.actions).toEqual(['resume']);
    expect((await resume(failed)).status).toBe('completed');
    await goOn(parent);
    expect(await rested(parent)).toMatchObject({ status: 'completed', children: parent.children });
    expect(payments()).toBe(2);
  });
});
