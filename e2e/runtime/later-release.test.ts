import { expect, test } from 'vitest';
import { until } from '../harness';
import {
  abandonJobs,
  approver,
  call,
  childTool,
  eventTypes,
  gate,
  OPERATOR,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const world = useWorld({
  definitions: yaml(
    tool('look', 'read', { timeout: '2m' }),
    childTool('start_reviewed', 'reviewed'),
    ...route('looker', [call('look')]),
    ...route('reviewed', [gate('review')]),
    ...route('parent', [call('start_reviewed')]),
  ),
});

/** Each makes an event one that only a later release knows, and then takes that back. */
const NOVELTIES = [
  {
    what: 'type',
    reason: 'the event "signal_taken" needs a later release',
    write: `facts = replace(facts, '"type":"', '"type":"signal_taken","was":"')`,
    undo: `facts = replace(facts, '"type":"signal_taken","was":"', '"type":"')`,
  },
  {
    what: 'format',
    reason: 'an event of format 1002 needs a later release',
    write: 'format = format + 1000',
    undo: 'format = format - 1000',
  },
  {
    what: 'change',
    reason: 'the change "signalled" needs a later release',
    write: `changes = replace(changes, '"list":[', '"list":[["signalled",null],')`,
    undo: `changes = replace(changes, '["signalled",null],', '')`,
  },
];
const [NEW_TYPE, NEW_FORMAT] = NOVELTIES;

const alter = (runId: string, change: string, seq = 2) =>
  world.stack.query(`UPDATE runtime.events SET ${change} WHERE run_id = $1 AND seq = ${seq}`, [
    runId,
  ]);

/** The log's lines about leaving a run. */
const leavings = (runId: string) =>
  world.stack
    .logs('runtime')
    .split('\n')
    .filter((line) => line.includes(runId) && line.includes('left to another replica'))
    .map((line) => JSON.parse(line));

const skipPauses = () =>
  world.stack.query(`UPDATE runtime_jobs.job SET start_after = now() WHERE state = 'retry'`);

/** Waits until the run's job has been put back so often, and gives its row and the run's. */
const putBack = (runId: string, times: number) =>
  until(async () => {
    const isEnough = leavings(runId).length >= times;
    if (!isEnough) await skipPauses();
    const [row] = await world.stack.query(
      `SELECT status, revision, strikes, retry_count, start_after > now() AS is_paused
       FROM runtime.runs r JOIN runtime_jobs.job j ON j.data->>'run' = r.id::text
       WHERE r.id = $1 AND j.state = 'retry'`,
      [runId],
    );
    return isEnough && row?.is_paused && row;
  });

async function interrupted(change: string) {
  const { stack, bank } = world;
  bank.on('POST /look', 'hang', {});
  const { json: run } = await stack.as(TELLER).start('looker', {}, { wait: 0 });
  await bank.waitFor('POST /look');
  await stack.runtimes[0].kill();
  await alter(run.run_id, change);
  return run.run_id;
}

test.each(NOVELTIES)(
  'a run with an unknown $what of event is left as it is, for a replica that knows it',
  async ({ reason, write, undo }) => {
    const { stack, bank } = world;
    const runId = await interrupted(write);
    await abandonJobs(stack);
    await stack.runtimes[0].start();
    expect(await putBack(runId, 3)).toMatchObject({
      status: 'running',
      revision: 2,
      strikes: 0,
      retry_count: 1,
    });
    expect(leavings(runId)[0].reason).toContain(reason);
    expect(bank.requests).toHaveLength(1);

    const operator = stack.as(OPERATOR);
    const url = `/v1/runs/${runId}`;
    const replies = await Promise.all([
      ...['', '/timeline', '/export'].map((path) => operator.get(url + path)),
      ...['/cancel', '/erase'].map((path) => operator.post(url + path)),
    ]);
    for (const { json } of replies) {
      expect(json).toMatchObject({ code: 'UNAVAILABLE', detail: expect.stringContaining(reason) });
    }
    expect((await operator.get('/v1/runs')).text).toContain(runId);

    await alter(runId, undo);
    await skipPauses();
    expect((await operator.waitFor(runId)).status).toBe('completed');
  },
);

test('such a run is not parked, however many replicas have died with it', async () => {
  const { stack } = world;
  const runId = await interrupted(NEW_TYPE.write);
  await stack.query('UPDATE runtime.runs SET strikes = 9 WHERE id = $1', [runId]);
  await abandonJobs(stack);
  await stack.runtimes[0].start();
  expect(await putBack(runId, 1)).toMatchObject({ status: 'running', revision: 2 });
});

test('a holder lets go of a run to which a later release has added an event', async () => {
  const { stack, bank } = world;
  bank.on('POST /look', 'hang');
  const { json: run } = await stack.as(TELLER).start('looker', {}, { wait: 0 });
  const request = await bank.waitFor('POST /look');
  await stack.query(
    `WITH added AS (
       INSERT INTO runtime.events (run_id, seq, format, facts, hash)
       SELECT id, 3, 1002, '{}', sha256(convert_to(encode(head, 'hex') || E'\\n3\\n\\n{}', 'UTF8'))
       FROM runtime.runs WHERE id = $1 RETURNING hash
     ) UPDATE runtime.runs SET revision = 3, head = (TABLE added) WHERE id = $1`,
    [run.run_id],
  );
  await request.closed;
  expect(await putBack(run.run_id, 2)).toMatchObject({ revision: 3, strikes: 0, retry_count: 0 });
  expect(bank.requests).toHaveLength(1);
});

test('the inbox still lists such a run, and a message waits until it can be read', async () => {
  const { stack } = world;
  const { json: parent } = await stack.as(TELLER).start('parent');
  const child = parent.children[0].run_id;
  await alter(child, NEW_FORMAT.write, 1);
  await stack.runtimes[0].restart();
  await until(async () =>
    (await stack.as(approver('a')).get('/v1/runs?awaiting=me')).text.includes(child),
  );

  await stack.as(OPERATOR).post(`/v1/runs/${parent.run_id}/cancel?wait=0`);
  expect(await putBack(child, 3)).toMatchObject({ status: 'waiting', retry_count: 0 });
  await alter(child, NEW_FORMAT.undo, 1);
  await skipPauses();
  await stack.as(TELLER).waitFor(parent.run_id, ({ status }) => status === 'cancelled');
  expect(await eventTypes(stack, child)).toEqual(['started', 'cancel_requested']);
});
