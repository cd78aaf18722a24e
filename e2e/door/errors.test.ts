import { status } from '@grpc/grpc-js';
import { v1 } from '@interlock/proto';
import { describe, expect, test } from 'vitest';
import { APPROVER, openBank, outcome, PUBLISHER, refusalOf, REQUESTER, STRANGER } from './bank';
import { bareCall, bearer } from './protocols';

const { stack, service, client, hold } = await openBank();
const api = stack.as(REQUESTER);

/** The same requests over each protocol. Both resolve to the refusal, with its code and its run. */
const protocols = {
  HTTP: {
    expected: ({ http }) => http,
    start: (who, { routeId, goal, ...rest }) =>
      problemOf(
        stack.as(who).start(routeId, goal, {
          route_version: rest.routeVersion,
          session_id: rest.sessionId,
          idempotency_key: rest.idempotencyKey,
        }),
      ),
    move: (who, run, move, args?) => problemOf(stack.as(who).move(run, move, { arguments: args })),
    apply: (who, files) => problemOf(stack.as(who).post('/v1/apply', { files })),
  },
  gRPC: {
    expected: ({ grpc }) => status[grpc],
    start: (who, input) => refusalOf(client(who).startRun(input)),
    move: (who, run, move, args?) =>
      refusalOf(
        client(who).submitMove({
          runId: run.run_id,
          decisionId: run.decision.id,
          move,
          arguments: args,
        }),
      ),
    apply: (who, files) => refusalOf(client(who).apply({ files })),
  },
};

async function problemOf(call) {
  const { status, headers, json } = await call;
  expect(headers.get('content-type')).toContain('application/problem+json');
  expect(json).toMatchObject({ status, title: expect.any(String), detail: expect.any(String) });
  return json;
}

const waiting = async () => (await api.start('choose')).json;
const movesOf = (refusal) => refusal.run.decision.moves.map(({ move }) => move);

describe.each(Object.entries(protocols))('over %s', (name, { start, move, apply, expected }) => {
  const refuses = (code, http, grpc, attempt, check?) =>
    test(`${code} is ${name === 'HTTP' ? http : grpc}`, async () => {
      const refusal = await attempt();
      expect(refusal).toMatchObject({ code, status: expected({ http, grpc }) });
      check?.(refusal);
    });
  const echo = { routeId: 'echo', goal: {} };

  refuses('INVALID_REQUEST', 400, 'INVALID_ARGUMENT', () =>
    start(REQUESTER, { ...echo, routeId: '' }),
  );
  refuses('UNAUTHENTICATED', 401, 'UNAUTHENTICATED', () => start('not-a-token', echo));
  refuses('FORBIDDEN', 403, 'PERMISSION_DENIED', () =>
    start(STRANGER, { ...echo, routeId: 'refund' }),
  );
  refuses('NOT_FOUND', 404, 'NOT_FOUND', () => start(REQUESTER, { ...echo, routeId: 'nowhere' }));
  refuses('VERSION_NOT_ACTIVE', 409, 'FAILED_PRECONDITION', () =>
    start(REQUESTER, { ...echo, routeVersion: 7 }),
  );
  refuses('TOO_LARGE', 413, 'RESOURCE_EXHAUSTED', () =>
    start(REQUESTER, { ...echo, goal: { text: 'x'.repeat(4 * 2 ** 20) } }),
  );
  refuses('INVALID_GOAL', 422, 'INVALID_ARGUMENT', () =>
    start(REQUESTER, { routeId: 'choose', goal: { topic: 1 } }),
  );

  refuses('IDEMPOTENCY_KEY_REUSED', 422, 'INVALID_ARGUMENT', async () => {
    await api.start('echo', { amount: 1 }, { idempotency_key: name });
    return start(REQUESTER, { ...echo, idempotencyKey: name });
  });

  refuses('SESSION_BUSY', 409, 'ABORTED', async () => {
    const release = hold();
    await api.start('chat', {}, { session_id: name, wait: 0 });
    await service.waitFor('POST /echo');
    return start(REQUESTER, { routeId: 'chat', goal: {}, sessionId: name }).finally(release);
  });

  refuses(
    'ACTOR_MISMATCH',
    403,
    'PERMISSION_DENIED',
    async () => move(REQUESTER, await waiting(), 'overrule'),
    (refusal) => expect(movesOf(refusal)).toEqual(['pick']),
  );

  refuses(
    'INVALID_MOVE',
    422,
    'INVALID_ARGUMENT',
    async () => move(REQUESTER, await waiting(), 'pik'),
    (refusal) => expect(movesOf(refusal)).toEqual(['pick']),
  );

  refuses(
    'INVALID_ARGUMENTS',
    422,
    'INVALID_ARGUMENT',
    async () => move(REQUESTER, await waiting(), 'pick', { amount: 'ten' }),
    (refusal) => expect(movesOf(refusal)).toEqual(['pick']),
  );

  refuses(
    'DECISION_CLOSED',
    409,
    'ABORTED',
    async () => {
      const run = (await api.start('refund')).json;
      await stack.as({ ...APPROVER, sub: 'approver-b' }).move(run, 'reject');
      return move(APPROVER, run, 'approve');
    },
    (refusal) => expect(refusal.run.status).toBe('rejected'),
  );

  refuses(
    'INVALID_DEFINITION',
    422,
    'INVALID_ARGUMENT',
    () => apply(PUBLISHER, [{ path: 'a.yaml', text: 'prompt: a\nhots: Hello\n' }]),
    ({ problems }) => expect(problems[0]).toMatchObject({ file: 'a.yaml', line: 2, column: 1 }),
  );

  test.each([[[]], ['text'], [null]])('a goal of %j is INVALID_GOAL', async (goal) => {
    expect((await start(REQUESTER, { ...echo, goal })).code).toBe('INVALID_GOAL');
  });
});

describe('a malformed HTTP request names its fault', () => {
  test.each([
    ['{"route_id":"echo","goal":{}', 'not JSON'],
    ['[]', 'must be a JSON object'],
    ['', 'route_id is required; goal is required'],
    ['{"route":"echo","goal":{}}', 'Unknown field "route"; did you mean "route_id"?'],
    ['{"route_id":"echo","goal":{},"initiator":"operator-1"}', 'Unknown field "initiator"'],
    ['{"route_id":"echo","goal":{"amount":1,"amount":2}}', 'repeats the key "amount"'],
    ['{"route_id":"echo","goal":{},"route_version":"1"}', 'route_version: '],
    ['{"route_id":"echo","goal":{},"session_id":"a\\u0000"}', 'control character'],
    ['{"route_id":"echo","goal":{},"idempotency_key":"\\ud800"}', 'surrogate'],
    [Buffer.from('{"route_id":"echo","goal":{"name":"Zoë"}}', 'latin1'), 'not UTF-8'],
  ])('the body %s', async (body, words) => {
    const reply = await api.post('/v1/runs', body);
    expect(outcome(reply)).toBe('400 INVALID_REQUEST');
    expect(reply.json.detail).toContain(words);
    expect(service.requests).toEqual([]);
  });

  test.each([
    ['/v1/runs?stauts=waiting', 'did you mean "status"?'],
    ['/v1/runs?status=done', 'status: '],
    ['/v1/runs?status=waiting&status=failed', 'more than once'],
    ['/v1/runs?page_token=nonsense', 'page'],
    ['/v1/runs/any?wait=soon', 'wait: '],
    ['/v1/runs/any?wait=-1', 'wait: '],
    ['/v1/runs/%E0%A4%A', 'not a valid url'],
  ])('the URL %s', async (path, words) => {
    const reply = await api.get(path);
    expect(outcome(reply)).toBe('400 INVALID_REQUEST');
    expect(reply.json.detail).toContain(words);
  });

  test.each(['/v1/nothing', '/v1/runs/not-a-run', '/v1/routes/nowhere'])(
    '%s is NOT_FOUND',
    async (path) => expect(outcome(await api.get(path))).toBe('404 NOT_FOUND'),
  );
});

describe('a gRPC refusal reaches a client that accepts only the usual 8 kB of trailers', () => {
  const trailerBytes = ({ metadata, details }) =>
    metadata.get('grpc-status-details-bin')[0].toString('base64').length +
    encodeURI(details).length;

  test('a large run loses its data and keeps its moves', async () => {
    const run = (await api.start('choose', { topic: 'x'.repeat(9000) })).json;
    const refusal = await protocols.gRPC.move(REQUESTER, run, 'é'.repeat(256));
    expect(trailerBytes(refusal.cause)).toBeLessThan(7800);
    expect(refusal.run.decision).toMatchObject({ id: run.decision.id, moves: [{ move: 'pick' }] });
  });

  test('a long list of faults keeps its first', async () => {
    const text = Array.from({ length: 300 }, (_, index) => `prompt: p${index}\nhots: x\n`).join(
      '---\n',
    );
    const refusal = await protocols.gRPC.apply(PUBLISHER, [{ path: 'a.yaml', text }]);
    expect(trailerBytes(refusal.cause)).toBeLessThan(7800);
    expect(refusal.problems[0].line).toBe(2);
  });
});

test('goal_json that is not JSON is INVALID_GOAL, named in the interlock-code trailer', async () => {
  const request = { routeId: 'echo', goalJson: '{"a":' };
  const headers = bearer(await stack.token(REQUESTER));
  const refusal = await refusalOf(
    bareCall(stack.grpc, v1.RunServiceService.startRun, request, headers),
  );
  expect(refusal.code).toBe(status.INVALID_ARGUMENT);
  expect(refusal.metadata.get('interlock-code')).toEqual(['INVALID_GOAL']);
});
