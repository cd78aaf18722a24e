import { Client, credentials, Metadata, status } from '@grpc/grpc-js';
import { RawJson, trustJson } from '@interlock/json';
import { protoRegistry } from '@interlock/messages';
import { internal, rpc } from '@interlock/proto';
import { expect, onTestFinished, test } from 'vitest';
import { log, ServiceError } from '../index';
import { connectTo, SECRET, serveRuns } from '../testing/in-process';
import { SECRET_HEADER } from './credentials';

log.level = 'silent';

const runWith = (goal): any => ({ run_id: 'run-1', goal: new RawJson(trustJson(goal)), chain: [] });
const LARGE_RUN = runWith(`{"amount":1.10,"note":"${'y'.repeat(2 ** 20)}"}`);
const PROBLEMS = Array.from({ length: 2000 }, (_, line) => ({
  file: 'kyc.yaml',
  line,
  column: 1,
  severity: 'error' as const,
  code: 'UNKNOWN_STAGE',
  message: 'there is no stage "\ud800"',
}));

const refusingWith = (error) =>
  serveRuns({
    getRun: () => Promise.reject(error),
    async *watchRun() {
      yield { view: { event: { seq: 1 } } };
      throw error;
    },
  });

test.each([
  ['a plain refusal', 'No such run: naïve 100%', {}],
  ['a short message with broken text', 'A\u0000B \ud800', {}],
  ['a message that trailers cannot hold', `A\u0000B \ud800 ${'z'.repeat(90_000)}`, {}],
  ['a small run', 'Not a legal move.', { run: runWith('{"amount":1.10}') }],
  ['a large run', 'Not a legal move.', { run: LARGE_RUN }],
  ['every problem', 'Nothing was changed.', { problems: PROBLEMS }],
])('%s arrives whole through two services, in a call and in a stream', async (_, message, more) => {
  const last = await refusingWith(new ServiceError('INVALID_MOVE', message, more));
  const onward = connectTo(last.address);
  const middle = await serveRuns({
    getRun: (request) => onward.getRun(request),
    watchRun: (request) => onward.watchRun(request),
  });
  const runs = connectTo(middle.address);
  const expected = { code: 'INVALID_MOVE', message, run: undefined, problems: undefined, ...more };
  await expect(runs.getRun({})).rejects.toMatchObject(expected);

  const updates = runs.watchRun({});
  expect((await updates.next()).value).toMatchObject({ view: { event: { seq: 1 } } });
  await expect(updates.next()).rejects.toMatchObject(expected);
});

/** Calls GetRun with nothing but the generated code. */
async function plainCall(error): Promise<any> {
  const client = new Client((await refusingWith(error)).address, credentials.createInsecure());
  onTestFinished(() => client.close());
  const metadata = new Metadata();
  metadata.set(SECRET_HEADER, SECRET);
  const { path, requestSerialize, responseDeserialize } = internal.RuntimeServiceService.getRun;
  const request = internal.RunRequest.create();
  return new Promise((resolve) =>
    client.makeUnaryRequest(
      path,
      requestSerialize,
      responseDeserialize,
      request,
      metadata,
      (failure, reply) => resolve({ failure, reply }),
    ),
  );
}

test('any gRPC client can read a small error from the standard trailer', async () => {
  const { failure } = await plainCall(new ServiceError('NOT_FOUND', 'There is no such run.'));
  expect(failure.code).toBe(status.NOT_FOUND);
  const { code, details } = rpc.Status.decode(failure.metadata.get('grpc-status-details-bin')[0]);
  expect(code).toBe(status.NOT_FOUND);
  expect(internal.ProblemDetail.decode(details[0]!.value).view).toMatchObject({
    code: 'NOT_FOUND',
    detail: 'There is no such run.',
  });
});

test("any gRPC client can read a large error from the reply's declared field", async () => {
  const { reply } = await plainCall(new ServiceError('INVALID_MOVE', 'No.', { run: LARGE_RUN }));
  expect(reply).toMatchObject({ view: undefined, error: { code: status.INVALID_ARGUMENT } });
  const { view } = internal.ProblemDetail.decode(reply.error.details[0].value);
  expect(view?.run?.runId).toBe('run-1');
});

test('every internal reply declares the field that a large error is sent in', () => {
  const methods = [...protoRegistry()]
    .filter(({ typeName }) => typeName.startsWith('interlock.internal.'))
    .flatMap((type) => (type.kind === 'service' ? type.methods : []));
  const lacking = methods.filter(({ output: { field } }) => {
    return field.error?.number !== 15 || field.error.message?.typeName !== 'google.rpc.Status';
  });
  expect(methods.length).toBeGreaterThan(20);
  expect(lacking.map(({ name }) => name)).toEqual([]);
});
