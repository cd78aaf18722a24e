import { once } from 'node:events';
import { request } from 'node:http';
import { v1 } from '@interlock/proto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bareCall, bearer, openEvents, postMcp, toolText } from '../door/protocols';
import { until } from '../harness';
import {
  approver,
  call,
  gate,
  heldReply,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from '../runtime/world';

const OPEN_REQUESTS = 100;
const HUNG_ROUTES = Array.from({ length: 20 }, (_, n) => `hung_${n}`);
const OTHER_SERVICE = { invoke: { service: 'ledger', method: 'POST', url: '/book' } };
const HOOK = {
  signal: 'ruled',
  key: 'body.id',
  secret: 's'.repeat(16),
  hmac: { header: 'x-signature' },
};

const world = useWorld(({ bank }) => ({
  settings: {
    services: { bank: { url: bank.url, concurrency: 16 }, ledger: { url: bank.url } },
    front_door: { open_requests: OPEN_REQUESTS },
    runtime: { concurrency: 32, backlog: 60 },
    webhooks: { flooded: HOOK, calm: HOOK },
  },
  definitions: yaml(
    tool('hang', 'read'),
    tool('look', 'read'),
    tool('undo'),
    tool('book', 'write', OTHER_SERVICE),
    ...HUNG_ROUTES.flatMap((id) => route(id, [call('hang')])),
    ...route('same_service', [call('look')]),
    ...route('other_service', [call('book')]),
    ...route('by_model', [{ id: 'say', llm_role: 'synthesis' }]),
    ...route('gated', [gate('review')]),
    ...route('paid', [
      call('hang'),
      call('book', { compensate: 'undo' }),
      gate('review'),
      call('look'),
    ]),
    ...route('costly', [
      call('hang'),
      { id: 'compare', set: { unique: 'goal.ids.all(a, goal.ids.exists_one(b, a == b))' } },
    ]),
  ),
}));

describe('at the front door', () => {
  /** Opens event streams until one is refused. Gives the responses of the others. */
  async function fillWithStreams(caller: { sub: string }) {
    const api = world.stack.as(caller);
    const { json: run } = await api.start('gated');
    const hangUp = new AbortController();
    onTestFinished(async () => {
      hangUp.abort();
      await until(async () => (await api.start('gated')).status === 200);
    });
    const init = { headers: { accept: 'text/event-stream' }, signal: hangUp.signal };
    const streams: Response[] = [];
    for (let count = 0; count <= OPEN_REQUESTS; count++) {
      const response = await api.fetch(`/v1/runs/${run.run_id}/events`, init);
      if (response.status === 429) break;
      streams.push(response);
    }
    return streams;
  }

  test("one caller's streams keep out its own starts, but no move, no cancel and no other caller", async () => {
    const { stack } = world;
    const teller = stack.as(TELLER);
    const [first, second, third, fourth] = await Promise.all(
      [1, 2, 3, 4].map(async () => (await teller.start('gated')).json),
    );
    expect(await fillWithStreams(TELLER)).toHaveLength(90);
    const asTeller = bearer(await stack.token(TELLER));
    const { startRun, cancelRun } = v1.RunServiceService;

    expect((await teller.start('gated')).json.code).toBe('OVERLOADED');
    expect((await postMcp(teller, 'start_run', '{"route_id":"gated"}')).json.code).toBe(
      'OVERLOADED',
    );
    const start = { routeId: 'gated', goalJson: '{}' };
    await expect(bareCall(stack.grpc, startRun, start, asTeller)).rejects.toMatchObject({
      code: 8,
    });

    expect((await stack.as(approver('a')).move(first, 'approve')).json.status).toBe('completed');
    expect((await teller.post(`/v1/runs/${second.run_id}/cancel`)).json.status).toBe('cancelled');
    await bareCall(stack.grpc, cancelRun, { runId: third.run_id }, asTeller);
    const move = { run_id: fourth.run_id, decision_id: 'closed', move: 'approve' };
    const answer = await postMcp(teller, 'submit_move', JSON.stringify(move));
    expect(JSON.parse(toolText(answer)).run).toMatchObject({ status: 'waiting' });
    expect((await stack.as({ sub: 'teller-2' }).start('gated')).status).toBe(200);
  });

  test("a second caller gets half of the streams, and the first caller's end with OVERLOADED", async () => {
    const { stack } = world;
    const { json: run } = await stack.as(TELLER).start('gated');
    const oldest = await openEvents(stack.as(TELLER), run.run_id);
    await fillWithStreams(TELLER);
    expect((await fillWithStreams({ sub: 'teller-2' })).length).toBeGreaterThanOrEqual(40);
    let last: any;
    for await (const event of oldest) last = event;
    expect([last.event, JSON.parse(last.data).code]).toEqual(['problem', 'OVERLOADED']);
  });

  test('uploads that stall at one webhook do not keep out another', async () => {
    const headers = { 'x-signature': '00'.repeat(32) };
    for (let count = 0; count < OPEN_REQUESTS; count++) {
      const upload = request(`${world.stack.url}/v1/webhooks/flooded`, {
        method: 'POST',
        headers: { ...headers, 'content-length': 100, expect: '100-continue' },
      }).on('error', () => {});
      onTestFinished(() => void upload.destroy());
      await once(upload, 'continue');
    }
    const post = async (name: string) =>
      (await world.stack.as().post(`/v1/webhooks/${name}`, { id: '1' }, { headers })).json.code;
    // A wrong signature is found only once the body has been let in.
    expect([await post('flooded'), await post('calm')]).toEqual([
      'OVERLOADED',
      'SIGNATURE_INVALID',
    ]);
  });
});

describe('in the runtime', () => {
  const allHaveRested = () =>
    until(
      async () =>
        (await world.stack.query(`SELECT FROM runtime.runs WHERE status = 'running'`)).length === 0,
    );

  test.each([
    ['one route', HUNG_ROUTES.slice(0, 1), 80],
    ['twenty routes', HUNG_ROUTES, 6],
  ])(
    'runs of %s that hang on an endpoint block no other work, and all finish later',
    async (_, routes, each) => {
      const { stack, bank } = world;
      const teller = stack.as(TELLER);
      const hanging = heldReply();
      bank.on('POST /hang', hanging.answer);
      const ids: string[] = [];
      for (const id of routes) {
        const replies = await Promise.all(
          Array.from({ length: each }, () => teller.start(id, {}, { wait: 0 })),
        );
        expect(replies.map(({ status }) => status)).toEqual(Array(each).fill(202));
        ids.push(...replies.map(({ json }) => json.run_id));
      }
      await bank.waitFor('POST /hang', 14);

      for (const id of ['same_service', 'other_service', 'by_model']) {
        expect((await teller.start(id)).json.status, id).toBe('completed');
      }
      expect(bank.received('POST /hang')).toHaveLength(14);
      hanging.release();
      await allHaveRested();
      const sql = `SELECT FROM runtime.runs WHERE id = ANY($1) AND status = 'completed'`;
      expect(await stack.query(sql, [ids])).toHaveLength(ids.length);
    },
  );

  test("an approved run and a cancelled one go on while their route's backlog refuses starts", async () => {
    const { stack, bank } = world;
    const teller = stack.as(TELLER);
    const [approved, cancelled] = [await teller.start('paid'), await teller.start('paid')];
    const hanging = heldReply();
    bank.on('POST /hang', hanging.answer);
    const startTen = () =>
      Promise.all(Array.from({ length: 10 }, () => teller.start('paid', {}, { wait: 0 })));
    await until(async () => (await startTen()).some(({ json }) => json.code === 'OVERLOADED'));

    expect((await stack.as(approver('a')).move(approved, 'approve')).json.status).toBe('completed');
    const { json } = await teller.post(`/v1/runs/${cancelled.json.run_id}/cancel`);
    expect([json.status, bank.received('POST /undo').length]).toEqual(['cancelled', 1]);
    hanging.release();
    await allHaveRested();
  });

  test('a route whose expressions use up their budget again and again lets another pass', async () => {
    const { stack, bank } = world;
    const teller = stack.as(TELLER);
    const goal = { ids: Array.from({ length: 2000 }, (_, n) => n) };

    /** The other route's reply is the last to arrive, so without turns its run is the last to end. */
    async function otherRouteOvertakes() {
      const [costlyReplies, otherReply] = [heldReply(), heldReply()];
      bank.reset();
      bank.on('POST /hang', costlyReplies.answer);
      bank.on('POST /book', otherReply.answer);
      const costly = await Promise.all(
        Array.from({ length: 14 }, () => teller.start('costly', goal, { wait: 0 })),
      );
      const { json: other } = await teller.start('other_service', {}, { wait: 0 });
      await Promise.all([bank.waitFor('POST /hang', 14), bank.waitFor('POST /book')]);
      costlyReplies.release();
      otherReply.release();
      await allHaveRested();
      expect((await teller.waitFor(other.run_id)).status).toBe('completed');
      const evaluated = await stack.query(
        `SELECT ended_at > (SELECT ended_at FROM runtime.runs WHERE id = $1) AS is_later
         FROM runtime.runs WHERE id = ANY($2) AND error_code = 'EXPRESSION_TOO_COSTLY'`,
        [other.run_id, costly.map(({ json }) => json.run_id)],
      );
      expect(evaluated).toHaveLength(14);
      return evaluated.some(({ is_later }) => is_later);
    }

    // Turns begin once the route has used up its allowance, which takes more rounds on a fast machine.
    let hasOvertaken = false;
    for (let round = 0; round < 10 && !hasOvertaken; round++) {
      hasOvertaken = await otherRouteOvertakes();
    }
    expect(hasOvertaken).toBe(true);
  });
});
