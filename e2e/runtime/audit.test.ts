import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { verifyExport } from '@interlock/history';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { completion, until } from '../harness';
import {
  approver,
  AUDITOR,
  call,
  childTool,
  DAY_MS,
  gate,
  OPERATOR,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const page = readFileSync(new URL('../../docs/audit.md', import.meta.url), 'utf8');
const blocks = (language: string) =>
  [...page.matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, 'g'))].map(([, text]) => text);

const SECRET = 'a-callback-secret-of-32-characters';
const memory = { working: 'session', ttl: '1h', long_term: { key: 'goal.customer', recall: 3 } };

const world = useWorld({
  testClock: true,
  definitions: yaml(
    tool('look', 'read'),
    tool('pay'),
    ...route('looker', [call('look')]),
    childTool('start_looker', 'looker'),
    ...route('refund', [call('pay', { side_effect: true })], { redact: ['goal.card'] }),
    ...route(
      'case',
      [
        { id: 'child', tool: 'start_looker', input: { customer: 'goal.customer' } },
        call('pay', { side_effect: true, gate: { exclude: 'goal.customer' } }),
      ],
      { memory },
    ),
    ...route('watched', [gate('review')]),
  ),
});

async function exportOf(runId: string) {
  const auditor = world.stack.as(AUDITOR);
  const { text } = await auditor.get(`/v1/runs/${runId}/export`);
  const { json: key } = await auditor.get('/v1/audit/key');
  const lines = text.trimEnd().split('\n');
  const verdict = await verifyExport(lines, key.public_key);
  return { text, verdict, lines: lines.map((line) => JSON.parse(line)) };
}

/** The tables, in any schema, in which a text occurs. */
async function tablesWith(text: string): Promise<string[]> {
  const rows = await world.stack.query(
    `SELECT schemaname || '.' || tablename AS name FROM pg_tables
     WHERE schemaname NOT IN ('pg_catalog', 'information_schema')
       AND query_to_xml(format('SELECT 1 AS hit FROM %I.%I t WHERE strpos(t::text, %L) > 0 LIMIT 1',
         schemaname, tablename, $1::text), false, true, '')::text <> ''
     ORDER BY 1`,
    [text],
  );
  return rows.map(({ name }) => name);
}

const erase = (runId: string, caller: any = OPERATOR) =>
  world.stack.as(caller).post(`/v1/runs/${runId}/erase`);

async function approved(routeId: string, goal: object, more = {}, comment = 'Fine.') {
  const waiting = await world.stack.as(TELLER).start(routeId, goal, more);
  return (await world.stack.as(approver('a')).move(waiting, 'approve', { comment })).json;
}

describe('an export', () => {
  test('verifies, says who approved which request, and withholds what is redacted', async () => {
    const run = await approved('refund', { card: '4111222233334444', amount: 12 });
    const { text, verdict, lines } = await exportOf(run.run_id);
    expect(verdict).toMatchObject({ runId: run.run_id, status: 'completed', withheld: 1 });
    expect(text).not.toContain('4111222233334444');
    expect(lines.find((line) => line.facts?.type === 'moved')).toMatchObject({
      facts: { by: { sub: 'approver-a' }, move: 'approve' },
      payload: { comment: 'Fine.', request: expect.stringMatching(/^sha256:/) },
      requests: [{ tool: 'pay', body: { amount: 12 } }],
    });
  });

  test('gives the path and what each call sent, and the changes unless the run redacts', async () => {
    for (const goal of [{ amount: 12 }, { amount: 12, card: '4111222233334444' }]) {
      const { lines } = await exportOf((await approved('refund', goal)).run_id);
      const request = world.bank.requests.at(-1);
      const [paying, responding] = lines.filter((line) => line.facts?.type === 'call_sent');
      expect(paying.sent).toMatchObject({
        tool: 'pay',
        body: request.json,
        idempotency_key: request.headers['idempotency-key'],
      });
      expect(responding.sent.body.messages).toEqual(world.model.requests.at(-1).json.messages);
      expect(lines.at(-2).steps.map(({ transition }) => transition)).toEqual([
        'approve',
        'pay',
        'respond',
      ]);
      const events = lines.filter(({ type }) => type === 'event');
      expect(events.filter(({ changes }) => changes)).toEqual(goal.card ? [] : events);
    }
  });

  test('is for auditors and operators only', async () => {
    const { json: run } = await world.stack.as(TELLER).start('looker');
    const status = async (caller) =>
      (await world.stack.as(caller).get(`/v1/runs/${run.run_id}/export`)).status;
    expect([
      await status(TELLER),
      await status({ sub: 'teller-2' }),
      await status(OPERATOR),
    ]).toEqual([403, 404, 200]);
  });

  test('of a history that was altered in the database is not signed', async () => {
    const run = await approved('refund', {});
    await world.stack.query(
      `UPDATE runtime.events SET facts = replace(facts, 'approver-a', 'approver-b') WHERE run_id = $1`,
      [run.run_id],
    );
    await expect(exportOf(run.run_id)).rejects.toThrow();
    expect(world.stack.logs('runtime')).toContain('the stored history was altered');
  });
});

describe('erasing', () => {
  test('leaves the data in no table, and the run, its child and a later turn all verify', async () => {
    const { stack, bank, model } = world;
    const marker = 'marker-7f3a';
    bank.on('*', { json: { text: marker } });
    model.on('*', completion(marker));
    const session = { session_id: 'desk-1' };
    const keyed = { ...session, idempotency_key: marker };
    const first = await approved('case', { customer: marker }, keyed, marker);
    bank.on('*', {});
    model.on('*', completion('Done.'));
    const later = await approved('case', { customer: 'applicant-8' }, session);
    expect(bank.requests.at(-1).text).toContain(marker);
    expect(await tablesWith(marker)).toEqual([
      'runtime.deciders',
      'runtime.events',
      'runtime.memories',
    ]);

    const { json: erased } = await erase(first.run_id);
    expect(erased).toMatchObject({
      erased: true,
      status: 'completed',
      outputs: {},
      chain: first.chain,
    });
    expect(await tablesWith(marker)).toEqual([]);
    for (const id of [first.run_id, first.children[0].run_id, later.run_id]) {
      for (const path of ['', '/events', '/timeline', '/export']) {
        const { status, text } = await stack.as(OPERATOR).get(`/v1/runs/${id}${path}`);
        expect([status, text.includes(marker)]).toEqual([200, false]);
      }
      expect((await exportOf(id)).verdict.withheld).toBeGreaterThan(0);
    }
    const { lines } = await exportOf(first.run_id);
    expect(lines[0].erased_by).toBe(OPERATOR.sub);
    expect(lines.find((line) => line.facts?.type === 'moved').facts.by.sub).toBe('approver-a');

    const teller = stack.as(TELLER);
    expect((await teller.get(`/v1/runs/${later.run_id}`)).json).toMatchObject({ result: 'Done.' });
    expect((await teller.get(`/v1/runs/${first.run_id}`)).json.erased).toBe(true);
    expect((await stack.as({ sub: 'teller-2' }).get(`/v1/runs/${first.run_id}`)).status).toBe(404);
    const repeat = await teller.start('case', { customer: marker }, keyed);
    expect(repeat.json.code).toBe('IDEMPOTENCY_KEY_REUSED');
    expect((await erase(first.run_id)).json).toEqual(erased);
  });

  test('waits for a live run that holds the notes, since its approval covers them', async () => {
    const goal = { customer: 'applicant-9' };
    const first = await approved('case', goal);
    const { json: holder } = await world.stack.as(TELLER).start('case', goal);
    const { json: refusal } = await erase(first.run_id);
    expect(refusal).toMatchObject({
      code: 'INVALID_MOVE',
      detail: expect.stringContaining(holder.run_id),
    });
    expect((await exportOf(first.run_id)).verdict.withheld).toBe(0);
    await world.stack.as(TELLER).post(`/v1/runs/${holder.run_id}/cancel`);
    expect((await erase(first.run_id)).json.erased).toBe(true);
  });

  test('is refused to anyone but an operator in person, and for a live run or a child', async () => {
    const { json: waiting } = await world.stack
      .as(TELLER)
      .start('case', { customer: 'applicant-10' });
    const codes = [
      await erase(waiting.run_id, AUDITOR),
      await erase(waiting.run_id, { ...OPERATOR, human: false }),
      await erase(waiting.run_id),
      await erase(waiting.children[0].run_id),
    ].map(({ json }) => json.code);
    expect(codes).toEqual(['FORBIDDEN', 'ACTOR_MISMATCH', 'INVALID_MOVE', 'INVALID_MOVE']);
  });

  test('ends the chance to resume', async () => {
    world.bank.on('*', { status: 400 });
    const { json: failed } = await world.stack.as(TELLER).start('looker');
    await erase(failed.run_id);
    const { json } = await world.stack.as(OPERATOR).post(`/v1/runs/${failed.run_id}/resume`);
    expect(json).toMatchObject({
      code: 'INVALID_MOVE',
      run: { error: { code: failed.error.code } },
    });
  });
});

describe('the page on auditing', () => {
  test('has commands that work', async () => {
    const { run_id } = await approved('refund', {});
    const commands = blocks('sh').flatMap((block) => block.match(/^interlock [^#\n]*/gm) ?? []);
    expect(commands.length).toBeGreaterThan(2);
    for (const command of commands) {
      const args = command.replace('$RUN', run_id).trim().split(/ +/).slice(1);
      expect(await world.stack.cli(args), command).toMatchObject({ exitCode: 0 });
    }
    expect((await exportOf(run_id)).lines[0].erased_at).toBeDefined();
  });

  test('has settings under which each rest is called back, signed, until the service takes it', async () => {
    const { stack, bank } = world;
    const { callback } = parse(blocks('yaml').find((block) => block.includes('callback:')));
    await changeSettings({ callback: { ...callback, service: 'bank', secret: SECRET } });
    const hook = `POST ${callback.path}`;
    bank.on(hook, { status: 503 });
    const { json: run } = await stack.as(TELLER).start('watched', { note: 'private words' });
    const refused = await bank.waitFor(hook);
    await stack.runtimes[0].stop();
    bank.on(hook, {});
    const before = bank.requests.length;
    await stack.clock.advance(60_000);
    await stack.runtimes[0].start();
    const taken = await bank.waitFor(hook, before + 1);
    expect(taken.headers['webhook-id']).toBe(refused.headers['webhook-id']);
    expect(taken.json).toMatchObject({ run_id: run.run_id, decision: { id: run.decision.id } });
    expect(Object.keys(taken.json).sort()).toEqual(
      Object.keys(JSON.parse(blocks('json')[0])).sort(),
    );

    const { isGenuine } = await import(
      `data:text/javascript,${encodeURIComponent(blocks('js')[0])}`
    );
    expect(isGenuine(taken.headers, taken.text, SECRET)).toBe(true);
    expect(isGenuine(taken.headers, `${taken.text} `, SECRET)).toBe(false);

    await stack.as(approver('a')).move(run, 'approve');
    await until(() => bank.received(hook).some(({ json }) => json.status === 'completed'));
    expect(JSON.stringify(bank.requests.map(({ text }) => text))).not.toContain('private words');
  });
});

test('retention erases ended runs and leaves waiting ones', async () => {
  const teller = world.stack.as(TELLER);
  const { json: ended } = await teller.start('looker', { note: 'marker-old' });
  const { json: waiting } = await teller.start('watched', { note: 'marker-live' });
  await changeSettings({ audit: { retention: '30d' } });
  await world.stack.clock.advance(30 * DAY_MS);
  await teller.waitFor(ended.run_id, (run) => run.erased);
  expect(await tablesWith('marker-old')).toEqual([]);
  expect((await exportOf(ended.run_id)).lines[0].erased_by).toBe('retention');
  expect((await teller.get(`/v1/runs/${waiting.run_id}`)).json.goal).toEqual(waiting.goal);
});

async function changeSettings(more: object) {
  const path = join(world.stack.dir, 'interlock.yaml');
  writeFileSync(path, yaml({ ...parse(readFileSync(path, 'utf8')), ...more }));
  await world.stack.runtimes[0].restart();
}
