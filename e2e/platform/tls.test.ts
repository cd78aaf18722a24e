import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { credentials, makeGenericClientConstructor, Metadata, status } from '@grpc/grpc-js';
import { InterlockClient } from '@interlock/client';
import { reservePorts } from '@interlock/dev-stack';
import { health, internal } from '@interlock/proto';
import { log } from '@interlock/service';
import { execa } from 'execa';
import { Agent, request } from 'undici';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { connectTo, serveRuns } from '../../libs/service/src/testing/in-process';
import { startStack, startStandIn, until, writeFiles } from '../harness';
import { PAYOUT, settingsFor } from './payout';

const folder = writeFiles({});
const read = (name) => readFileSync(`${folder}/${name}`);

async function certify(name, authority?) {
  const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
  const leaf = `-CA ${authority}.crt -CAkey ${authority}.key -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -addext basicConstraints=CA:FALSE`;
  const args = `req -x509 ${key} -out ${name}.crt -subj /CN=${name} ${authority ? leaf : ''}`;
  await execa('openssl', args.trim().split(' '), { cwd: folder });
}
await Promise.all([certify('inner'), certify('outer')]);
await Promise.all([certify('peer', 'inner'), certify('door', 'outer')]);

const mutualTls = (name, authority) => ({
  INTERLOCK_MTLS_CERT: `${folder}/${name}.crt`,
  INTERLOCK_MTLS_KEY: `${folder}/${name}.key`,
  INTERLOCK_MTLS_CA: `${folder}/${authority}.crt`,
});

const [world, ports] = await Promise.all([startStandIn(), reservePorts()]);
const healthAddress = `127.0.0.1:${await ports.take()}`;
const stack = await startStack({
  settings: settingsFor(world.url),
  env: {
    INTERLOCK_TLS_CERT: `${folder}/door.crt`,
    INTERLOCK_TLS_KEY: `${folder}/door.key`,
    ...mutualTls('peer', 'inner'),
  },
  serviceEnv: { runtime: { INTERLOCK_HEALTH_ADDRESS: healthAddress } },
});
afterAll(async () => {
  await Promise.all([stack.stop(), world.close()]);
  ports.release();
  rmSync(folder, { recursive: true });
});

const byName = (address) => address.replace('127.0.0.1', 'localhost');

function call(service, rpc, address, security, secret = '') {
  const client = new (makeGenericClientConstructor(service, 'any'))(address, security);
  onTestFinished(() => client.close());
  const metadata = new Metadata();
  metadata.set('interlock-secret', secret);
  return promisify(client[rpc].bind(client))({ service: '' }, metadata);
}

test('a run crosses TLS at the front door and mutual TLS between all services', async () => {
  world.on('*', { json: {} });
  const token = await stack.token({ sub: 'teller-1', roles: ['publisher'] });
  const client = new InterlockClient({
    address: byName(stack.grpc),
    token,
    tls: { ca: read('outer.crt') },
  });
  onTestFinished(() => client.close());
  await client.apply({ files: [{ path: 'payout.yaml', text: PAYOUT }] });
  const { runId } = await client.startRun({ routeId: 'payout', goal: { account: 'a' } });

  const { body } = await request(`${stack.url.replace('http:', 'https:')}/v1/runs/${runId}`, {
    headers: { authorization: `Bearer ${token}` },
    dispatcher: new Agent({ connect: { ca: read('outer.crt') } }),
  });
  expect(await body.json()).toMatchObject({ status: 'waiting' });
});

test('the front door then speaks nothing in the clear', async () => {
  await expect(fetch(`${stack.url}/healthz`)).rejects.toThrow();
  await expect(
    call(health.HealthService, 'check', stack.grpc, credentials.createInsecure()),
  ).rejects.toMatchObject({ code: status.UNAVAILABLE });
});

test('an internal service wants both our certificate and our secret', async () => {
  const presenting = (name) =>
    credentials.createSsl(read('inner.crt'), read(`${name}.key`), read(`${name}.crt`));
  const statusOf = (security, secret = stack.keys.internalSecret) =>
    call(
      internal.RuntimeServiceService,
      'getAuditKey',
      byName(stack.runtimes[0].address),
      security,
      secret,
    ).then(
      () => 'OK',
      ({ code }) => status[code],
    );
  expect(await statusOf(presenting('peer'))).toBe('OK');
  expect(await statusOf(presenting('peer'), 'another')).toBe('UNAUTHENTICATED');
  expect(await statusOf(presenting('door'))).toBe('UNAVAILABLE');
  expect(await statusOf(credentials.createSsl(read('inner.crt')))).toBe('UNAVAILABLE');
  expect(await statusOf(credentials.createInsecure())).toBe('UNAVAILABLE');
});

test('the probes’ port answers health without TLS, and nothing else', async () => {
  const probe = (service, rpc) =>
    call(service, rpc, healthAddress, credentials.createInsecure(), stack.keys.internalSecret);
  expect(await probe(health.HealthService, 'check')).toEqual({
    status: health.HealthCheckResponse_ServingStatus.SERVING,
  });
  await expect(probe(internal.RuntimeServiceService, 'getAuditKey')).rejects.toMatchObject({
    code: status.UNIMPLEMENTED,
  });
});

test('a service does not call a peer whose certificate is for another name, and logs why', async () => {
  const variables = mutualTls('peer', 'inner');
  const getRun = vi.fn(() => ({}));
  const { address } = await serveRuns({ getRun }, { host: '127.0.0.2', variables });
  const warn = vi.spyOn(log, 'warn').mockReturnValue();
  await expect(connectTo(address, variables).getRun({})).rejects.toThrow('cannot be reached');
  const [fields] = await until(() => warn.mock.calls[0]);
  expect(fields).toEqual({ peer: 'runtime', reason: expect.stringContaining('ALTNAME') });
  expect(getRun).not.toHaveBeenCalled();
});

test('renewed certificates are used a minute later, with no restart', async () => {
  function install(name, authority) {
    for (const type of ['crt', 'key'])
      copyFileSync(`${folder}/${name}.${type}`, `${folder}/live.${type}`);
    copyFileSync(`${folder}/${authority}.crt`, `${folder}/live-authority.crt`);
  }
  vi.useFakeTimers({ toFake: ['setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  install('peer', 'inner');
  const { address } = await serveRuns(
    { getRun: () => ({ view: { runId: 'served' } }) },
    { variables: mutualTls('live', 'live-authority') },
  );
  await connectTo(address, mutualTls('peer', 'inner')).getRun({});

  install('door', 'outer');
  vi.advanceTimersByTime(60_000);
  const renewed = connectTo(address, mutualTls('door', 'outer'));
  expect(await until(() => renewed.getRun({}).catch(() => undefined))).toMatchObject({
    view: { runId: 'served' },
  });
});
