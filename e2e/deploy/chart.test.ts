import { rmSync } from 'node:fs';
import { loadSettings, readEnvironment, SERVICE_NAMES } from '@interlock/settings';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { blocksOf, writeFiles } from '../harness';
import { startApiServer } from './api-server';
import { runTool } from './tools';

const CHART = 'deploy/helm/interlock';
const examples = blocksOf('kubernetes.md', 'yaml');
const folder = writeFiles(Object.fromEntries(examples.entries()));
afterAll(() => rmSync(folder, { recursive: true }));

const EVERYTHING = examples.map((_, index) => `--values=${folder}/${index}`);
const BASIC = EVERYTHING.slice(0, 1);

async function render(flags: string[], release = 'interlock') {
  const { stdout } = await runTool('helm', [
    'template',
    release,
    CHART,
    '--namespace=ops',
    ...flags,
  ]);
  const objects: any[] = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
  const find = (kind, name) =>
    objects.find((object) => object.kind === kind && object.metadata.name === `${release}-${name}`);
  return { objects, find };
}

test.each([[BASIC], [EVERYTHING]])(
  'helm lint passes on the documented values (%#)',
  async (flags) => {
    const { stdout } = await runTool('helm', ['lint', '--strict', CHART, ...flags]);
    expect(stdout).toContain('0 chart(s) failed');
  },
);

test.each([
  [['--set=image.repository=x'], 'auth'],
  [[...BASIC, '--set=runtime.replicaz=3'], 'replicaz'],
  [[...BASIC, '--set=database.url=postgres://in-the-clear'], 'url'],
])('a missing or unknown value is refused by name (%#)', async (flags, name) => {
  await expect(render(flags)).rejects.toMatchObject({
    stderr: expect.stringContaining(`'${name}'`),
  });
});

test('kube-apiserver accepts every object, and every pod under the restricted standard', async () => {
  const server = await startApiServer();
  onTestFinished(server.stop);
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  const inOps = (kind, name, more = {}) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name, namespace: 'ops' },
    ...more,
  });
  await server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'ops', labels } });
  await server.create(inOps('ServiceAccount', 'default'));

  const objects = [
    ...(await render(BASIC)).objects,
    ...(await render([...EVERYTHING, '--set=telemetry.prometheusOperator=false'], 'x'.repeat(53)))
      .objects,
  ];
  const pods = objects.flatMap(({ metadata, spec }) =>
    spec?.template ? [inOps('Pod', metadata.name, { spec: spec.template.spec })] : [],
  );
  expect(pods).toHaveLength(10);
  for (const object of [...objects, ...pods]) {
    const { text, ...reply } = await server.create(object);
    expect(reply, text).toEqual({ status: 201, warning: null });
  }

  const unrestricted = inOps('Pod', 'root', { spec: { containers: [{ name: 'a', image: 'a' }] } });
  expect((await server.create(unrestricted)).text).toContain('violates PodSecurity');
});

test.each(SERVICE_NAMES)(
  '%s gets what it needs to start, and may reach its peers',
  async (name) => {
    const { find } = await render(BASIC);
    const pod = find('Deployment', name).spec.template;
    const [container] = pod.spec.containers;
    const secrets = { DATABASE_URL: 'postgres://db', INTERLOCK_INTERNAL_SECRET: 's'.repeat(32) };
    const variables = Object.fromEntries(
      container.env.map(({ name, value }) => [name, value ?? secrets[name]]),
    );
    const environment = readEnvironment(name, variables);
    expect(container.readinessProbe.grpc.port).toBe(environment.healthAddress!.port);
    expect(variables.DATABASE_URL ?? '').toBe(environment.databaseUrl);
    expect(Boolean(container.envFrom)).toBe(name === 'runtime');

    for (const [peer, [{ host, port }]] of Object.entries(environment.peers)) {
      const { metadata, spec } = find('Service', peer);
      expect(`${metadata.name}.ops.svc`).toBe(host);
      expect(spec).toMatchObject({ clusterIP: 'None', ports: [{ port }] });
      expect(find('NetworkPolicy', peer).spec.ingress[0].from).toContainEqual({
        podSelector: { matchLabels: pod.metadata.labels },
      });
    }
  },
);

test('the settings arrive as written, with secrets left as references', async () => {
  const { find } = await render([...BASIC, '--set-json=settings.runtime={"backlog":5000000}']);
  writeFiles(find('ConfigMap', 'settings').data, folder);
  const settings = loadSettings(`${folder}/interlock.yaml`, ['services', 'runtime'], {
    BANK_TOKEN: 't',
  });
  expect(settings.services.bank.headers.authorization).toBe('Bearer t');
  expect(settings.runtime.backlog).toBe(5_000_000);
});

test('one service can turn autoscaling off', async () => {
  const { find } = await render([
    ...BASIC,
    '--set=hydrator.autoscaling.enabled=false,hydrator.replicas=3',
  ]);
  expect(find('Deployment', 'hydrator').spec.replicas).toBe(3);
  expect(find('HorizontalPodAutoscaler', 'hydrator')).toBeUndefined();
  expect(find('Deployment', 'runtime').spec.replicas).toBeUndefined();
  expect(find('HorizontalPodAutoscaler', 'runtime')).toBeDefined();
});
